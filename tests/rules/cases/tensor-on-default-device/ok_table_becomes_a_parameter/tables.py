import torch
from torch import nn


def waves():
    table = torch.zeros(3, 2)
    return table


def encoding(kind):
    table = waves() if kind == "waves" else torch.ones(3, 2)
    return nn.Parameter(table)
