"""The outer call places what the nested one gives."""

import torch


def nest(depth, device=None):
    inner = nest(depth - 1).tolist() if depth else 0
    return torch.tensor([inner], device=device)
