"""`.cuda()` finds nothing to move in an activation."""

from torch import nn


def build(device="cpu"):
    return nn.Linear(2, 2).to(device), nn.LogSoftmax(dim=1).cuda()
