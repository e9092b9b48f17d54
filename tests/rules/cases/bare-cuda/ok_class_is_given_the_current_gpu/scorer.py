"""Others may give the class another GPU, but this function does not."""

import torch
from torch import nn


class Scorer(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.device = device

    def forward(self, lengths):
        return torch.stack((lengths - 1, torch.arange(3, device=self.device)))


def build(device):
    return Scorer(device=device).to(device)


def check():
    scorer = build(device="cuda").eval()
    mask = torch.ones(1, 3, device="cuda")  # expect: GPU103 warning
    return scorer(lengths=mask.sum(1))
