"""A branch under a local that is False never runs."""

import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def solve(x):
    x = x.to(device)
    exact = False
    if exact:
        x = torch.linalg.inv(x.cpu()).cuda()
    return x
