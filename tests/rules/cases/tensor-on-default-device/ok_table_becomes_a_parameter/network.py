"""A helper builds the table, and another makes a parameter of it."""

from torch import nn

from tables import encoding


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(2, 2)
        self.positions = encoding("waves")

    def forward(self, rows):
        return self.head(rows) + self.positions
