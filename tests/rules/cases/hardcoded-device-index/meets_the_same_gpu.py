"""Both operands are on the one GPU that the class names."""

import torch
from torch import nn


class Solver:
    def __init__(self):
        self.device = torch.device("cuda:0")  # expect: GPU101 warning unsafe

    def build(self):
        self.net = nn.Linear(2, 2)
        self.net.to(self.device)

    def step(self, rows):
        rows = rows.to(self.device)
        self.net = self.net.train()
        return torch.nn.functional.mse_loss(rows, self.net(rows))
