"""`.cpu()` has to apply to the whole expression."""

import numpy as np
import torch


def f(device, c):
    a = torch.ones(2, device=device)
    return np.asarray(a if c else a * 2), np.array(a[0] ** 2)  # expect: GPU504 error safe, GPU504 error safe
