"""The constructor picks one entry, through a method, and registers it."""

from torch import nn


class Encoder(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.menu = {"small": nn.Linear(8, 4), "large": nn.Linear(8, 64)}
        self.body = nn.Sequential(self.entry(size), nn.ReLU())

    def entry(self, size):
        return self.menu[size]

    def forward(self, rows):
        return self.body(rows)
