"""An entry of a batch is no configuration."""

import torch
from torch import nn


class Pose(nn.Module):
    def step(self, loader):
        return next(loader).cuda()  # expect: GPU103 warning

    def start(self, batch):
        return torch.zeros(3, device=batch["ref"].device)
