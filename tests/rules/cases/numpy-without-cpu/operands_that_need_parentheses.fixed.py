"""`.cpu()` has to apply to the whole expression."""

import numpy as np
import torch


def f(device, c):
    a = torch.ones(2, device=device)
    return np.asarray((a if c else a * 2).cpu()), np.array((a[0] ** 2).cpu())  # expect: GPU504 error safe, GPU504 error safe
