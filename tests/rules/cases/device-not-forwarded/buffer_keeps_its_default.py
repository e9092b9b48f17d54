"""The buffer's tensors stay on the CPU, and meet the network in another method."""

import torch
import torch.nn as nn


class Rollout:
    def __init__(self, steps, device="cpu"):
        self.obs = torch.zeros(steps, 4, device=device)


class PPO:
    def __init__(self, device):
        self.actor = nn.Linear(4, 2).to(device)
        self.rollout = Rollout(128)  # expect: GPU105 error unsafe

    def logits(self):
        return self.actor(self.rollout.obs)
