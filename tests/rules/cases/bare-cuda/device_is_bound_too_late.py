"""The loader runs before `device` exists, so there is no fix."""

import argparse

import torch
from torch import nn


def load():
    m = nn.Linear(2, 2)
    m.cuda()  # expect: GPU102 error
    return m


model = load()
p = argparse.ArgumentParser()
p.add_argument("--device", default="cuda")
args = p.parse_args()
device = torch.device(args.device)
x = torch.ones(2, 2).to(device)
print(model(x))
