"""The function already has a variable for the device."""

import torch


def main():
    device = "cuda" if torch.cuda.is_available() else "cpu"  # expect: GPU103 warning unsafe
    net = torch.nn.Linear(2, 2).to(device)
    return net(torch.ones(2).to(device))  # expect: GPU103 warning unsafe
