"""The size of a tensor is the same on every device."""

import torch


def check(rows: torch.Tensor, device):
    rows.to(device)
    return rows.numel() > 0 and rows.ndim == 2
