"""The setting says that any device may be MPS."""
import torch


def start(device):
    return torch.zeros(1, dtype=torch.float64, device=device)  # expect: GPU108 error unsafe
