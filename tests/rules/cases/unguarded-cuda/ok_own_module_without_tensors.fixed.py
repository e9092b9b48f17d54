"""There is nothing in this loss for `.cuda()` to move."""

import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Perceptual(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.InstanceNorm2d(8, affine=False)


def build(net):
    if torch.cuda.is_available():
        net.to(device)
    return Perceptual().to(device)  # expect: GPU103 warning unsafe
