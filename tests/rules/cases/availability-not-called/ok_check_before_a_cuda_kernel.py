"""The kernel fails without a GPU anyway."""

import torch
from splat.cuda import kernels


class Splat(torch.nn.Module):
    def forward(self, points):
        if not torch.cuda.is_available:
            raise TypeError("points must be on a GPU")
        return kernels.splat(points)
