"""A variable that is never read offers no CPU path."""

import torch

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def batch(rows):
    return rows.to(DEVICE)  # expect: GPU103 warning unsafe
