"""On a host with one GPU, no other index exists."""

import torch


def restore(path, device):
    if torch.cuda.device_count() == 1:
        return torch.load(path, map_location="cuda:0")
    return torch.load(path, map_location=device)
