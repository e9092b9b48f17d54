"""The other command has no `cpu`, so the fix is unsafe."""

import argparse

import torch
from torch import nn

p = argparse.ArgumentParser()
s = p.add_subparsers()
t = s.add_parser("train")
t.add_argument("--cpu", action="store_true")
s.add_parser("eval")
args = p.parse_args()
device = torch.device("cuda" if torch.cuda.is_available() and not args.cpu else "cpu")  # expect: GPU201 error unsafe
m = nn.Linear(2, 2).to(device)
