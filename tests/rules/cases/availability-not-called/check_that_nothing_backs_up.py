"""Nothing else stops a run without a GPU."""

import torch


class Splat(torch.nn.Module):
    def forward(self, points):
        if not torch.cuda.is_available:  # expect: GPU202 error unsafe
            raise TypeError("points must be on a GPU")
        return points * 2
