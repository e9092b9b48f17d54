"""A helper with a lower-case name builds the layers."""

from torch import nn


def stage(width):
    return nn.Sequential(nn.Linear(width, width), nn.Tanh())


class Tower(nn.Module):
    def __init__(self, depth):
        super().__init__()
        self.stages = nn.ModuleList()  # expect: GPU506 error unsafe
        for _ in range(depth):
            self.stages.append(stage(8))

    def forward(self, rows):
        for each in self.stages:
            rows = each(rows)
        return rows
