"""Skipping the pin puts no work on the CPU."""

import torch
from torch import nn

import sys

if torch.cuda.is_available():
    torch.cuda.set_device(int(sys.argv[1]))
net = nn.Linear(2, 2).cuda()
