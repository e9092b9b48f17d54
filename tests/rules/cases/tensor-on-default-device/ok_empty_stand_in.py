"""The empty tensor stands in where there is nothing to compute."""

import torch
from torch import nn


class Head(nn.Module):
    def forward(self, scores, targets):
        labels = torch.cat(targets) if len(targets) else torch.empty(0)
        return torch.nn.functional.cross_entropy(scores, labels)
