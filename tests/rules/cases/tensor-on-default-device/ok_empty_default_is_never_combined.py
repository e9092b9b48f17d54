import torch


def shift(rows: torch.Tensor, offsets=None):
    if offsets is None:
        offsets = torch.tensor([])
    for _ in range(len(offsets)):
        rows = rows + offsets
    return rows
