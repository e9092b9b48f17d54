"""CUDA's own class is used only where the general one is missing."""
import torch


def by_version(device, is_recent):
    return torch.amp.GradScaler(device) if is_recent else torch.cuda.amp.GradScaler()


def by_attempt(device):
    try:
        return torch.amp.GradScaler(device=device)
    except AttributeError:
        return torch.cuda.amp.GradScaler()
