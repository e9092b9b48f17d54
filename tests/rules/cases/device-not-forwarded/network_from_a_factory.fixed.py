"""The network stays on the CPU, and its inputs do not."""

import torch


def make_net(device="cpu"):
    return torch.nn.Linear(4, 2).to(device)


class Service:
    def __init__(self, device):
        self.device = device
        self.net = make_net(device=device)  # expect: GPU105 error unsafe

    def answer(self, rows):
        return self.net(torch.tensor([*rows], device=self.device))
