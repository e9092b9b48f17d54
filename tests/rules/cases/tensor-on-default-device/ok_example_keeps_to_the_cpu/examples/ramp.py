"""An example gets no inputs but its own."""

import torch
from torch import nn

device = "cpu"


class Ramp(nn.Module):
    def __init__(self):
        super().__init__()
        self.mix = nn.Linear(4, 4)

    def forward(self, rows):
        return self.mix(rows) + torch.arange(4)


print(Ramp()(torch.ones(2, 4).to(device)))
