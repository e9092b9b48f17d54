"""An entry of a batch is no configuration."""

import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Pose(nn.Module):
    def step(self, loader):
        return next(loader).to(device)  # expect: GPU103 warning unsafe

    def start(self, batch):
        return torch.zeros(3, device=batch["ref"].device)
