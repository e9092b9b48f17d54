"""The observation belongs on the device that the agent saved."""

import torch
from torch import nn


class Agent:
    def __init__(self, device):
        self.device = device
        self.q = nn.Linear(4, 2).to(device)

    def act(self, obs):
        s = torch.from_numpy(obs).float().to(self.device).unsqueeze(0)  # expect: GPU501 error unsafe
        return self.q(s).argmax().item()
