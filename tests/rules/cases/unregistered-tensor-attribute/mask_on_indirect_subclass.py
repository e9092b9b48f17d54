"""The mask is not a buffer, so it stays behind when the layer's weights move to a GPU."""
import torch
from torch.nn import Linear, functional


class CausalLinear(Linear):
    def __init__(self, width=8):
        super().__init__(width, width)
        self.allowed = torch.tril(torch.ones(width, width))  # expect: GPU505 error unsafe

    def forward(self, rows):
        return functional.linear(rows, self.weight * self.allowed, self.bias)
