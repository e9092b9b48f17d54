"""The network is moved before it is used."""

import torch


def make_net(device="cpu"):
    return torch.nn.Linear(4, 2).to(device)


class Service:
    def __init__(self, device):
        self.device = device
        self.net = make_net()

    def answer(self, rows):
        self.net.to(self.device)
        return self.net(torch.tensor([*rows], device=self.device))
