"""The module takes the weights over."""

from torch import nn


class Switch(nn.Module):
    def __init__(self):
        super().__init__()
        self.kinds = {"plain": nn.Linear(4, 4, bias=False)}
        self._parameters["weight"] = self.kinds["plain"].weight

    def forward(self, rows):
        return self.kinds["plain"](rows)
