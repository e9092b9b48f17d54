"""`_apply` takes the plain attribute along."""

import torch


class Quadrature(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weights = self._weights()

    def _weights(self):
        return torch.ones(4)

    def _apply(self, fn):
        self.weights = fn(self.weights)
        return super()._apply(fn)

    def forward(self, rows: torch.Tensor):
        return rows * self.weights
