"""The switch that is worked out from the flag decides only the seeding."""
import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--no-cuda", action="store_true")  # expect: GPU205 error
args = parser.parse_args()
args.cuda = not args.no_cuda and torch.cuda.is_available()
if args.cuda:
    torch.cuda.manual_seed(0)
print(torch.nn.Linear(4, 2)(torch.ones(4)))
