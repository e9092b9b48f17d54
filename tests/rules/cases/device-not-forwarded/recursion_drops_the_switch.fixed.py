"""The items of a list stay on the CPU."""

import torch


def convert(data, use_cuda=False):
    if isinstance(data, list):
        return [convert(item, use_cuda=use_cuda) for item in data]  # expect: GPU105 error unsafe
    rows = torch.from_numpy(data)
    if use_cuda:
        rows = rows.cuda()
    return rows
