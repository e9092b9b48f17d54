import torch


def prepared(labels, kind):
    return torch.zeros(3, device="cuda") if kind else labels  # expect: GPU103 warning unsafe
