"""`+=` reads before it writes."""

import torch
from torch import nn


class Coverage(nn.Module):
    def forward(self, scores):
        seen = torch.zeros(scores.numel())  # expect: GPU501 error safe
        seen[scores.flatten() > 0.5] += 1
        return seen.sum().item()
