"""This file never gives the buffer a device."""

import torch


class Buffer:
    def __init__(self, device="cpu"):
        self.device = device

    def draw(self):
        return torch.arange(4, device=self.device)


class Learner:
    def __init__(self):
        self.buffer = Buffer()

    def step(self):
        counts = torch.zeros(4)
        return counts[self.buffer.draw()]
