"""The attribute is a CPU tensor whenever it is set."""

import torch
import torch.nn as nn
import torch.nn.functional as F


class Focal(nn.Module):
    def __init__(self, alpha=None):
        super().__init__()
        self.register_buffer("alpha", torch.tensor(alpha) if alpha else None, persistent=False)  # expect: GPU505 error unsafe

    def forward(self, logits, y):
        return F.cross_entropy(logits, y, weight=self.alpha)
