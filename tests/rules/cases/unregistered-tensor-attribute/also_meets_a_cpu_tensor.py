"""One method combines it with a CPU tensor, which a buffer would break."""

import torch


class Bank(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.steps = torch.arange(4)  # expect: GPU505 error unsafe

    def forward(self, rows: torch.Tensor):
        return rows * self.steps

    def offsets(self):
        return self.steps + torch.ones(4)
