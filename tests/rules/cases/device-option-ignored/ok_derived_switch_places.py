"""The switch that is worked out from the flag decides the move."""
import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--no-cuda", action="store_true")
args = parser.parse_args()
args.cuda = not args.no_cuda and torch.cuda.is_available()
print(torch.ones(4, device="cuda" if args.cuda else "cpu"))
