"""Tensor.to returns a copy; the originals stay on the CPU and the forward pass raises."""
import torch
from torch.utils.data import DataLoader, TensorDataset


def fit(device):
    net = torch.nn.Linear(10, 1)
    net.to(device)
    table = TensorDataset(torch.randn(256, 10), torch.randn(256, 1))
    for rows, wanted in DataLoader(table, batch_size=32):
        rows = rows.to(device)  # expect: GPU503 error safe
        wanted = wanted.to(device)  # expect: GPU503 error safe
        torch.nn.functional.mse_loss(net(rows), wanted).backward()
