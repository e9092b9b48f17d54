"""This file gives the class no device but the CPU."""

import torch


class Skeleton:
    def __init__(self, device):
        self.offsets = torch.ones(3).to(device)


def lengths():
    return Skeleton("cpu").offsets.numpy()
