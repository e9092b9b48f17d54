"""The GPU tensor is gone from the list by the time that NumPy gets it."""

import numpy as np
import torch


def boxes(device):
    found = [None]
    found[0] = torch.ones(4, device=device)
    found[0] = found[0].cpu().numpy()
    return np.array(found[0][:2])
