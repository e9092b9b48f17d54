"""No index makes this text valid."""

import torch


def pick(i):
    return torch.device(f"cuda: {i}")  # expect: GPU404 error
