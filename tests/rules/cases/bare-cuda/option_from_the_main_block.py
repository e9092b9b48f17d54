"""Only the main block calls the function, so its `args` is bound there."""

import argparse

import torch
from torch import nn


def evaluate(model):
    return model(torch.ones(2).cuda()).sum()  # expect: GPU102 error unsafe


if __name__ == "__main__":
    p = argparse.ArgumentParser()
    p.add_argument("--device", default="cuda")
    args = p.parse_args()
    model = nn.Linear(2, 2).to(args.device)
    print(evaluate(model))
