"""Fine: nothing shows that `t` is a tensor, and the result is moved."""

import torch
from torch import nn


class M(nn.Module):
    def forward(self, t, x):
        w = torch.arange(3) * t
        return x + w.to(x.device)
