"""The braces are never filled in."""

import torch


def pick(gpu):
    return torch.device("cuda:{gpu}")  # expect: GPU404 error
