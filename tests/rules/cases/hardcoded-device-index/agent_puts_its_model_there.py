"""The inputs come from a model that is on the same GPU."""

import torch
from torch import nn


class Agent(nn.Module):
    def __init__(self):
        super().__init__()
        self.device = torch.device("cuda:0")  # expect: GPU101 warning unsafe
        self.model = nn.Linear(2, 2).to(self.device)

    def forward(self, latent):
        return latent.softmax(0) + torch.ones(2, device=self.device)
