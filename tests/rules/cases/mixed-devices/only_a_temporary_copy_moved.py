"""The network gets a moved copy, but its output is compared with the CPU original."""
import numpy as np
import torch
import torch.nn.functional as F


def reconstruction_error(readings: np.ndarray):
    coder = torch.nn.Sequential(torch.nn.Linear(10, 3), torch.nn.Linear(3, 10)).cuda()  # expect: GPU103 warning unsafe
    rows = torch.from_numpy(readings).float()
    rebuilt = coder(rows.cuda())  # expect: GPU103 warning unsafe
    return F.mse_loss(rebuilt, rows)  # expect: GPU502 error safe
