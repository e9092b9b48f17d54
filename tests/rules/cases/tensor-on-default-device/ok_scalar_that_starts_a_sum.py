"""The first round takes the sum to the device of the inputs."""

import torch
from torch import nn


class Decoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(2, 2)

    def forward(self, steps):
        total = torch.tensor(0.0)
        for step in steps:
            total = torch.add(total, self.head(step))
        return self.head(total)
