"""A comparison with "mps" picks nothing, and a choice of CUDA or the CPU never gives it."""
import torch


def start(device):
    print(str(device) == "mps")
    return torch.zeros(1, dtype=torch.float64, device=device)
