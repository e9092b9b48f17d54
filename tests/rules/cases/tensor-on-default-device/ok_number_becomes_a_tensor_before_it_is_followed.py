import torch


def blend(low, high, steps):
    if not torch.is_tensor(low) and torch.is_tensor(high):
        low = torch.zeros_like(high) + low
    weights = torch.linspace(0, 1, steps).to(low)
    return low.view(-1, 1) + weights * high.view(-1, 1)


def schedule(size, span):
    return blend(0, torch.ones(size) * span + span, 5)
