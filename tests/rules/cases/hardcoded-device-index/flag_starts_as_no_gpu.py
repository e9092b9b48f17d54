"""`.cuda(-1)` would raise, so there is no fix."""

import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--gpu", type=int, default=-1)
args = parser.parse_args()
net = torch.nn.Linear(4, 2)
if args.gpu >= 0:
    net.cuda(args.gpu)
print(torch.ones(4).cuda(0))  # expect: GPU101 error
