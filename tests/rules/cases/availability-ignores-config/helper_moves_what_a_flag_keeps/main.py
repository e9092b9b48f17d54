"""The flag keeps the network on the CPU, and the helper in the other file does not ask it."""

import argparse

import torch
from batches import ship

parser = argparse.ArgumentParser()
parser.add_argument("--no-cuda", action="store_true")
args = parser.parse_args()

net = torch.nn.Linear(4, 2)
if torch.cuda.is_available() and not args.no_cuda:
    net.cuda()
print(net(ship(torch.ones(3, 4))))
