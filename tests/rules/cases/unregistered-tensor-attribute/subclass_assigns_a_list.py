"""A buffer's name takes only tensors, so the fix is unsafe."""

import torch
from torch import nn


class A(nn.Module):
    def __init__(self):
        super().__init__()
        self.w = torch.ones(2)  # expect: GPU505 error unsafe

    def forward(self, x):
        return x * self.w


class B(A):
    def __init__(self):
        super().__init__()
        self.w = [1, 2]

    def forward(self, x):
        return x
