"""A parameter of the network is no configuration."""

import torch
from torch import nn


class Tracer(nn.Module):
    def __init__(self):
        super().__init__()
        self.know_params = nn.Parameter(torch.ones(2))

    def forward(self):
        rows = torch.ones(2).to(self.know_params.device)
        return rows.cuda() if torch.cuda.is_available() else rows
