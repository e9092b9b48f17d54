"""The model returns to the GPU that saved it, whatever `device` says."""

import torch


def f(path, device):
    m = torch.load(path, weights_only=False, map_location=device)  # expect: GPU106 error unsafe
    m.eval()
    return m(torch.ones(2, device=device))
