"""The positions belong where the input of the other layer is."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.tok = nn.Embedding(9, 4)
        self.pos = nn.Embedding(9, 4)

    def forward(self, idx):
        B, T = idx.shape
        return self.tok(idx) + self.pos(torch.arange(T, device=idx.device))  # expect: GPU501 error safe
