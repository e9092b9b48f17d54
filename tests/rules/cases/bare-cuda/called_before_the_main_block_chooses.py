"""The first call comes before `device` is bound."""

import argparse

import torch
from torch import nn


def evaluate(model):
    return model(torch.ones(2).cuda()).sum()  # expect: GPU102 error


if __name__ == "__main__":
    evaluate(nn.Linear(2, 2).cuda())  # expect: GPU102 error
    p = argparse.ArgumentParser()
    p.add_argument("--device", default="cuda")
    args = p.parse_args()
    device = torch.device(args.device)
    model = nn.Linear(2, 2).to(device)
    print(evaluate(model))
