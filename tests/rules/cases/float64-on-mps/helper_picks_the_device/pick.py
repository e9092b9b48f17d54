import torch


def best():
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
