"""Only the tensor with dimensions needs an edit."""

import torch


def weigh(rows: torch.Tensor):
    one = torch.tensor(1.0)
    ramp = torch.arange(rows.size(-1))  # expect: GPU501 warning safe
    return rows * (one - ramp)
