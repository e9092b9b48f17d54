"""The kernel refuses a CPU tensor itself."""

import torch
from splat.cuda import kernels


class Splat(torch.nn.Module):
    def forward(self, points):
        if points.device == "cpu":
            raise TypeError("points must be on a GPU")
        return kernels.splat(points)
