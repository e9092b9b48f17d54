"""A variable that is never read offers no CPU path."""

import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def batch(rows):
    return rows.to(device)  # expect: GPU103 warning unsafe
