"""What serves as a size is kept on the CPU."""

import torch


def coefficients(rows: torch.Tensor, columns):
    return torch.randn([rows, columns]) * torch.sqrt(2.0 / rows.float())
