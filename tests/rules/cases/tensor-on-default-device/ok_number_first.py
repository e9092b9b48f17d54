"""The first operand of `remainder` may be a number, and an input may be a tensor already."""

import torch


def divisors(length, window):
    return torch.remainder(length, torch.arange(1, window)) == 0


class Scale(torch.nn.Module):
    def forward(self, offsets: torch.Tensor, shapes):
        return offsets / torch.tensor(shapes).reshape(1, -1)
