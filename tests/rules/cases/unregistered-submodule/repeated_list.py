"""The list is made by `*`."""

from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = [nn.Linear(2, 2)] * 3  # expect: GPU506 error

    def forward(self, x):
        return self.blocks[0](x)
