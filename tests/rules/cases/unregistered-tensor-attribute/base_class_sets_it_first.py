"""`register_buffer` raises for a name that is already an attribute."""

import torch
from torch import nn


class A(nn.Module):
    def __init__(self):
        super().__init__()
        self.w = None


class B(A):
    def __init__(self):
        super().__init__()
        self.w = torch.ones(2)  # expect: GPU505 error

    def forward(self, x):
        return x * self.w
