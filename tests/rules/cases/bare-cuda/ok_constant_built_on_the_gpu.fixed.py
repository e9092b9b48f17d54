"""That one method follows its input says nothing of the constructor."""

import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Anchors(nn.Module):
    def __init__(self):
        super().__init__()
        self.corners = torch.ones(4).to(device)  # expect: GPU103 warning unsafe

    def forward(self, boxes):
        return boxes * torch.ones(4, device=boxes.device)
