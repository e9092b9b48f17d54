"""The batches go into a loss, so they are tensors."""

import torch.nn.functional as F


def train(model, loader, device):
    model.to(device)
    for x, y in loader:
        x = x.to(device)  # expect: GPU503 error unsafe
        y = y.to(device)  # expect: GPU503 error safe
        F.mse_loss(model(x), y).backward()
