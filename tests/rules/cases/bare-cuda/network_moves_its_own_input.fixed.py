"""The network takes its input from anywhere, so the fix is unsafe."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a = nn.Linear(2, 2)

    def forward(self, x):
        return self.a(x.to(self.a.weight.device))


def f(x, device):
    net = Net().to(device)
    y = x.to(device)  # expect: GPU102 error unsafe
    return net(y), y + torch.ones(2).to(device)  # expect: GPU102 error unsafe
