"""The function already has a variable for the device."""

import torch


def main():
    device = "cuda"  # expect: GPU103 warning unsafe
    net = torch.nn.Linear(2, 2).to(device)
    return net(torch.ones(2).to("cuda"))  # expect: GPU103 warning unsafe
