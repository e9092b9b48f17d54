"""A caller's mask works, but the stand-in for an omitted one is on the CPU."""
import torch
from torch import nn


class AttentivePool(nn.Module):
    def __init__(self, width=8):
        super().__init__()
        self.rate = nn.Linear(width, 1)

    def forward(self, steps, present=None):
        if present is None:
            present = torch.ones(steps.shape[:2], dtype=torch.bool, device=steps.device)  # expect: GPU501 error safe
        ratings = self.rate(steps).squeeze(-1).masked_fill(~present, float("-inf"))
        return (ratings.softmax(1).unsqueeze(-1) * steps).sum(1)
