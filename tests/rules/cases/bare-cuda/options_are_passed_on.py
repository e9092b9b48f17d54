"""The callee has the same `args` as the caller that moved the model."""

import argparse

import torch
from torch import nn


def train(args, model):
    x = torch.ones(2).cuda()  # expect: GPU102 error safe
    return model(x)


def main():
    p = argparse.ArgumentParser()
    p.add_argument("--device", default="cuda")
    args = p.parse_args()
    print(train(args, nn.Linear(2, 2).to(args.device)))


main()
