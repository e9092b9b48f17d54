"""The helper falls back to the CPU, and the batch does not."""

import torch
from common import get_device
from torch import nn


def main():
    device = get_device()
    m = nn.Linear(2, 2).to(device)
    x = torch.ones(2).to(device)  # expect: GPU104 error safe
    print(m(x))


main()
