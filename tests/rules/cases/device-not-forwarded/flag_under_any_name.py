"""The parsed flags need not be called `args`."""

import argparse
import torch
import torch.nn as nn


def evaluate(net, x, device="cuda"):
    return net(x.to(device))


def main():
    p = argparse.ArgumentParser()
    p.add_argument("--device", default="cuda")
    a = p.parse_args()
    net = nn.Linear(2, 2).to(a.device)
    evaluate(net, torch.ones(2))  # expect: GPU105 error safe
