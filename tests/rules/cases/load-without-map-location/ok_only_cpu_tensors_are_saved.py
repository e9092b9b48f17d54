"""All that the project saves was moved to the CPU."""

import torch


def keep(voice, path):
    torch.save(voice.cpu(), path)


def speak(path, device):
    return torch.load(path).to(device)
