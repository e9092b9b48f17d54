"""The helper's last branch is for anything but a tensor."""

import numpy as np
import torch

device = "cuda" if torch.cuda.is_available() else "cpu"


def as_array(value):
    if isinstance(value, torch.Tensor):
        return value.cpu().numpy()
    return value


def poses(count):
    found = []
    for _ in range(count):
        found.append(as_array(torch.ones(3, device=device)))
    return np.array(found)
