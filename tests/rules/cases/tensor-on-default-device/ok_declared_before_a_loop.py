"""The first value only declares the variable, and every round replaces it."""

import torch
from torch import nn


class Refine(nn.Module):
    def refine(self, rows, rounds):
        estimate = torch.zeros(1)
        for number in range(rounds):
            estimate = rows.softmax(-1) * number
        return estimate

    def forward(self, rows):
        return self.refine(rows, 3) * rows.relu()
