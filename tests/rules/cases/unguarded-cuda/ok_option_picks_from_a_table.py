import torch

NAMES = {"gpu": "cuda", "host": "cpu"}


def shuffle(size, device):
    return torch.randperm(size, device=NAMES[device]), torch.ones(size, device=device)
