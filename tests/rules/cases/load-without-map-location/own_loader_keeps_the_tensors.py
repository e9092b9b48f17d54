"""This `load_state_dict` keeps what it is given, so loading onto the CPU is not safe."""

import torch
from torch import nn


class EMA:
    def load_state_dict(self, state):
        self.shadow = state["shadow"]

    def update(self, p):
        self.shadow.mul_(0.9).add_(p)


def main(device):
    model = nn.Linear(2, 2).to(device)
    ema = EMA()
    ema.load_state_dict(torch.load("ema_ckpt.pt"))  # expect: GPU106 error unsafe
    ema.update(model.weight.data)
