"""Fine: each tensor follows the input, has no dimensions or is an index."""

import torch
from torch import nn


class N(nn.Module):
    def forward(self, x):
        a = torch.ones(3).type_as(x)
        b = x.new_zeros(3)
        c = torch.ones(3).to(x)
        i = torch.randperm(x.size(0))
        return x[i] + a + b + c + torch.tensor(1.0) + torch.rand(()) + torch.rand(1).item()
