"""The program sets the device before it runs the network."""

import torch
from torch import nn

import runtime


class Encoder(nn.Module):
    def forward(self, rows):
        return torch.cat([rows.flatten(), torch.zeros(3).to(runtime.device)])
