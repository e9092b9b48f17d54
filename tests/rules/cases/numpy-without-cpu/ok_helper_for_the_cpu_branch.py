"""The helper is only called when the system is on the CPU."""

import numpy as np
import torch


def _by_lapack(matrix, right):
    return np.linalg.solve(matrix.numpy(), right.numpy())


def solve(matrix, right, device):
    matrix, right = matrix.to(device), right.to(device)
    if matrix.device.type == "cuda":
        return torch.linalg.solve(matrix, right)
    return _by_lapack(matrix, right)
