import torch
from torch import nn


def probe(device):
    layers = [nn.Linear(4, 4, device=device)]
    net = nn.Sequential(*layers)
    return net(torch.ones(2, 4, device=device)), torch.zeros(1)
