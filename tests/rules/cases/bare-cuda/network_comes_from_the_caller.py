"""The only caller gives a network that is on the chosen device."""

import argparse

import torch
from torch import nn

p = argparse.ArgumentParser()
p.add_argument("--device", default="cuda")
args = p.parse_args()
device = torch.device(args.device)


def train(model):
    for _ in range(2):
        x = torch.randn(2, 2).cuda()  # expect: GPU102 error safe
        model(x).sum().backward()


def main():
    train(nn.Linear(2, 2).to(device))


main()
