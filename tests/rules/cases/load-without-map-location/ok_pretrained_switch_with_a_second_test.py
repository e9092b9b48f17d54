"""The switch offers the weights that the authors of the trunk published."""

import torch
from torch import nn


class Trunk(nn.Module):
    def __init__(self, trunk_pretrained, path, device):
        super().__init__()
        self.layer = nn.Linear(4, 4).to(device)
        if trunk_pretrained and path is not None:
            self.load_state_dict(torch.load(path))
