"""Only what came as an array goes back as one."""

import torch


def rotate(points, is_numpy):
    return points.numpy() if is_numpy else points


def step(device):
    return rotate(torch.ones(3, device=device), False)
