"""The launcher pins, and reaches this file through a name in a string."""

import torch
from torch import nn


class Overlap(nn.Module):
    def forward(self, boxes):
        floor = torch.zeros(4, device=boxes.device)
        return (boxes + floor) * torch.ones(4).cuda()
