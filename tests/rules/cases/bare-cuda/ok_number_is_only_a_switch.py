"""Fine: this `--gpu` is only ever tested, so it names no GPU."""

import argparse

import torch

p = argparse.ArgumentParser()
p.add_argument("--gpu", type=int, default=None, help="0 for cpu, 1 for gpu")
args = p.parse_args()
device = torch.device("cuda") if args.gpu else torch.device("cpu")
print(torch.ones(2).to(device))
