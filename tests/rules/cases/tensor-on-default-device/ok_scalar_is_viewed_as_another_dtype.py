import torch


def shift(rows: torch.Tensor):
    offset = torch.tensor(1 << 23, dtype=torch.int32).view(torch.float32)
    return rows + offset
