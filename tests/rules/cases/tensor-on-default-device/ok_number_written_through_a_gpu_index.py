"""Reading a CPU tensor at GPU indices raises, but writing a number there does not."""

import torch
from torch import nn


class Coverage(nn.Module):
    def forward(self, scores):
        seen = torch.zeros(scores.numel(), dtype=torch.bool)
        seen[scores.flatten() > 0.5] = True
        return seen.sum().item()
