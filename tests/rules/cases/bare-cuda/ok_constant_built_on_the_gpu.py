"""That one method follows its input says nothing of the constructor."""

import torch
from torch import nn


class Anchors(nn.Module):
    def __init__(self):
        super().__init__()
        self.corners = torch.ones(4).cuda()  # expect: GPU103 warning

    def forward(self, boxes):
        return boxes * torch.ones(4, device=boxes.device)
