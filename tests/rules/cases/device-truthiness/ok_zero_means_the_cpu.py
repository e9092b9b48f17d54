"""Fine: this program counts its GPUs from 1."""

import torch


def f(gpu: int = 0):
    gpu = gpu or -1
    return torch.device("cpu") if gpu < 0 else torch.device("cuda", gpu - 1)
