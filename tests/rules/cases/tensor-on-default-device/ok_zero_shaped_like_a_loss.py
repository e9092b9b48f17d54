"""A loss has no dimensions, and nor has this."""

import torch
from torch import nn


class Step(nn.Module):
    def forward(self, rows, target):
        loss = torch.nn.functional.mse_loss(rows, target)
        return loss + torch.zeros(loss.shape)
