"""This check stops every run."""

import torch
from splat.cuda import kernels


class Splat(torch.nn.Module):
    def forward(self, points):
        if points.device.type != "cuda":  # expect: GPU203 error unsafe
            raise TypeError("points must be on a GPU")
        return kernels.splat(points)
