"""Layers in a plain list are not moved, trained or saved; on a GPU the forward pass raises."""
from torch import nn


class ManyHeads(nn.Module):
    def __init__(self, width=8, sizes=(2, 3)):
        super().__init__()
        self.trunk = nn.Linear(width, width)
        self.heads = nn.ModuleList([nn.Linear(width, size) for size in sizes])  # expect: GPU506 error unsafe

    def forward(self, rows):
        shared = self.trunk(rows).relu()
        return [head(shared) for head in self.heads]
