"""Unlike arithmetic, stack refuses a 0-dim CPU tensor, so an empty group fails on a GPU."""
import torch


def group_means(values, groups, group_count):
    means = []
    for group in range(group_count):
        members = values[groups == group]
        if members.numel() > 0:
            means.append(members.mean())
        else:
            means.append(torch.tensor(0.0))  # expect: GPU501 warning unsafe
    return torch.stack(means)
