"""The batches would still go to the GPU, so the fix is unsafe."""

import argparse

import torch
from torch import nn

p = argparse.ArgumentParser()
p.add_argument("--no-cuda", action="store_true")


def batch():
    x = torch.ones(2, 2)
    return x.cuda() if torch.cuda.is_available() else x  # expect: GPU201 error


def main():
    args = p.parse_args()
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")  # expect: GPU201 error unsafe
    model = nn.Linear(2, 2).to(device)
    print(model(batch()))


main()
