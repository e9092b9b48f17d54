import torch
from torch import nn


def add_identity(part):
    if isinstance(part, Mixer):
        part.add_identity()


class Mixer(nn.Module):
    def __init__(self):
        super().__init__()
        self.mix = nn.Linear(4, 4)
        self.apply(add_identity)

    def add_identity(self):
        self.mix.weight.data = self.mix.weight.data + torch.eye(4)
