"""to() skips plain attributes, so the statistics stay on the CPU and the arithmetic raises."""
import torch
from torch import nn


class Standardise(nn.Module):
    def __init__(self):
        super().__init__()
        self.centre = torch.tensor([0.5, 0.4, 0.3]).view(1, 3, 1, 1)  # expect: GPU505 error unsafe
        self.spread = torch.full((1, 3, 1, 1), 0.25)  # expect: GPU505 error unsafe

    def forward(self, pictures):
        return (pictures - self.centre) / self.spread
