"""A spawned process has no `device`, so there is no fix."""

import argparse

import torch
from torch import nn


def evaluate(i, model):
    return model(torch.ones(2).cuda()).sum()  # expect: GPU102 error


if __name__ == "__main__":
    p = argparse.ArgumentParser()
    p.add_argument("--device", default="cuda")
    args = p.parse_args()
    device = torch.device(args.device)
    model = nn.Linear(2, 2).to(device)
    torch.multiprocessing.spawn(evaluate, args=(model,))
