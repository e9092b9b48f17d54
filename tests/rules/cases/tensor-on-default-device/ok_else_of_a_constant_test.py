"""The second branch never runs."""

import torch


def score(rows, device):
    rows = rows.to(device)
    if True:
        shift = torch.ones(3, device=device)
    else:
        shift = torch.ones(3)
    return rows + shift
