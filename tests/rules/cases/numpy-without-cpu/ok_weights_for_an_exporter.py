"""The method only hands its weights to a converter."""

from torch import nn


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(2, 2)

    def forward(self, rows):
        return self.linear(rows)

    def serialize(self, builder):
        builder.add(self.linear.weight.data.numpy())
