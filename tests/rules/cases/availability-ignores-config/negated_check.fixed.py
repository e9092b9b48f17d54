"""The added condition needs parentheses."""

import argparse

import torch
from torch import nn

p = argparse.ArgumentParser()
p.add_argument("--cpu", action="store_true")
args = p.parse_args()
device = "cpu" if not (torch.cuda.is_available() and not args.cpu) else "cuda"  # expect: GPU201 error unsafe
m = nn.Linear(2, 2).to(device)
