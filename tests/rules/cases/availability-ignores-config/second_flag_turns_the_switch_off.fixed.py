"""Another flag writes to the same variable."""

import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--use-gpu", action="store_true", default=True)
parser.add_argument("--slow", action="store_false", dest="use_gpu")
args = parser.parse_args()
device = "cuda" if torch.cuda.is_available() and args.use_gpu else "cpu"  # expect: GPU201 error safe
print(torch.ones(2, device=device))
