"""Nothing that `forward` stores exists yet in the constructor."""

import torch
from torch import nn


class Neurons(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.register_buffer("gain", None)
        self.gain = 0.2 * torch.ones(size)
        self.register_buffer("level", torch.ones(size))
        self.register_buffer("recovery", self.gain * self.level)

    def forward(self, current: torch.Tensor):
        self.level = torch.where(current > 0, self.gain, self.level)
        return self.level
