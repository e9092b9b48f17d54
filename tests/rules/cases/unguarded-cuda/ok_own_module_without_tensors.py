"""There is nothing in this loss for `.cuda()` to move."""

import torch
from torch import nn


class Perceptual(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.InstanceNorm2d(8, affine=False)


def build(net):
    if torch.cuda.is_available():
        net.cuda()
    return Perceptual().cuda()  # expect: GPU103 warning unsafe
