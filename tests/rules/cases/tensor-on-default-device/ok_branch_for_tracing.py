"""A tracer records this branch, and computes nothing."""

import torch
from torch import nn


class Shift(nn.Module):
    def forward(self, ids):
        if torch.jit.is_tracing():
            return torch.cat([torch.zeros(1), ids.flatten()])
        return ids
