"""The weights also meet a CPU tensor, so they move only where they meet the input."""

import torch


def f(x, device):
    x = x.to(device)
    w = torch.linspace(0, 1, 4)  # expect: GPU501 error safe
    ref = torch.ones(4) * w
    print(ref)
    if x.dim() > 1:
        return x * w
    return x
