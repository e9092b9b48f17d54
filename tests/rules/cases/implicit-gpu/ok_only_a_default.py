"""Fine: the caller can override the default."""

import torch


def ones(size, device="cuda"):
    return torch.ones(size, device=device)
