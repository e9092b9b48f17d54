"""The caller's device may be the CPU, and is never another GPU."""

import time

import torch
from torch import nn


def timeit(model, x, device):
    model.to(device)
    x = x.to(device)
    if torch.cuda.is_available():
        if torch.device(device).type == "cuda":
            torch.cuda.synchronize(device)  # expect: GPU104 error safe
    t = time.time()
    model(x)
    if torch.cuda.is_available():
        if torch.device(device).type == "cuda":
            torch.cuda.synchronize(device)  # expect: GPU104 error safe
    return time.time() - t


timeit(nn.Linear(2, 2), torch.ones(2), torch.device("cuda" if torch.cuda.is_available() else "cpu"))
