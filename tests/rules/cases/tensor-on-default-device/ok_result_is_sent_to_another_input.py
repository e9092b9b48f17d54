"""The labels stay on the CPU, which is why the result is moved."""

import torch
from torch import nn


class Loss(nn.Module):
    def forward(self, scores, labels):
        chosen = (torch.arange(9) == labels.unsqueeze(1)).float().to(scores.device)
        return (scores * chosen).sum()
