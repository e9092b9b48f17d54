"""Both functions have one default, and the script never gives another."""

import torch


def pad(rows, device="cuda"):
    return torch.cat([rows, torch.zeros(1, device=device)])


def read(device="cuda"):
    return pad(torch.ones(2, device=device))


print(read())
