"""The module places and trains these weights itself."""

import torch


class Surrogate(torch.nn.Module):
    def __init__(self, device):
        super().__init__()
        self.weights = [torch.nn.Parameter(torch.ones(2, 2, device=device))]
        self.optimizer = torch.optim.Adam(self.weights)

    def forward(self, rows):
        return rows @ self.weights[0]
