"""The setting says that any device may be MPS."""
import torch


def start(device):
    return torch.zeros(1, dtype=torch.float32 if torch.device(device).type == "mps" else torch.float64, device=device)  # expect: GPU108 error unsafe
