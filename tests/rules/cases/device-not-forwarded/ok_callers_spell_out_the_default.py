"""Every caller names the default that the helper has too."""

import torch


def labels(count, device="cuda"):
    return torch.randint(0, 9, (count,), device=device)


def sheet(net, count, device="cuda"):
    return net(torch.randn(count, 4, device=device), labels(count))


def main(net):
    return sheet(net, 8, device="cuda")
