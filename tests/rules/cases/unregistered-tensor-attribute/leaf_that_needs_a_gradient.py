"""A moved buffer is no leaf, so there is no fix."""

import torch
from torch import nn


class M(nn.Module):
    def __init__(self):
        super().__init__()
        self.w = torch.ones(4, requires_grad=True)  # expect: GPU505 error
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) * self.w
