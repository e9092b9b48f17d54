"""`.float()` gives the parameter itself."""

import torch
import torch.nn as nn


def temperature(device):
    log_alpha = nn.Parameter(torch.zeros(1)).float().to(device)  # expect: GPU507 error
    return torch.optim.Adam([log_alpha])
