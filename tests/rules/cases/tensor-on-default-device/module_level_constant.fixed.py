"""No device is known where the constant is made."""

import torch
from torch import nn

MEAN = torch.tensor([0.5, 0.5])  # expect: GPU501 error safe


class N(nn.Module):
    def forward(self, x):
        return x - MEAN.to(x.device)
