"""A whole program that trains without `backward`, and never names a device."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(4, 4)

    def forward(self, rows):
        return self.layer(rows) + torch.ones(4)


net = Net()
print(torch.autograd.grad(net(torch.ones(2, 4)).sum(), net.parameters()))
