"""The jitter is drawn on GPU 0, so the layer fails on the CPU and on any other GPU."""
import torch
from torch import nn


class JitteredProjection(nn.Module):
    def __init__(self, width, spread=0.1):
        super().__init__()
        self.spread = spread
        self.project = nn.Linear(width, width)

    def forward(self, tokens):
        if self.training:
            jitter = torch.randn(tokens.shape, device=0)  # expect: GPU101 error safe
            tokens = tokens + self.spread * jitter
        return self.project(tokens)
