"""A tensor that holds a size is kept on the CPU."""

import torch


def window(target_size: torch.Tensor):
    return target_size.sqrt() * torch.ones(2)
