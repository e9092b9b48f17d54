"""Both results are dropped, and neither can be assigned in place."""

import torch


def go(device):
    a, b = torch.ones(2), torch.zeros(2)
    a.to(device), b.to(device)  # expect: GPU503 error, GPU503 error
    return a + b
