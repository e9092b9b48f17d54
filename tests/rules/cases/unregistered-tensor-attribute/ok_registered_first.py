"""A name that was registered stays a buffer."""

import torch
import torch.nn as nn


class Queue(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("bank", None)
        self.bank = torch.randn(8, 64)

    def forward(self, q):
        return q @ self.bank
