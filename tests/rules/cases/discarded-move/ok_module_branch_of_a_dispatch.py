"""In this branch it is a module, which moves in place."""

from torch import nn


def send(value, device):
    if isinstance(value, nn.Module):
        value.to(device)
        return value
    if isinstance(value, nn.Parameter):
        return nn.Parameter(value.detach().to(device))
    return value
