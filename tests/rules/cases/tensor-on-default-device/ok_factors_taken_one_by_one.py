"""Each item of a vector has no dimensions."""

import torch


def weigh(rows: torch.Tensor, strength):
    factors = iter(torch.full((3,), strength))
    return rows * next(factors)
