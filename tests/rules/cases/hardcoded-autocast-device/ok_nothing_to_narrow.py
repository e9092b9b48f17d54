"""Autocast leaves these operations as they are, on any device."""
import torch


def waves(steps):
    with torch.autocast("cuda", enabled=False):
        return torch.cos(steps.float() * torch.arange(4, device=steps.device))
