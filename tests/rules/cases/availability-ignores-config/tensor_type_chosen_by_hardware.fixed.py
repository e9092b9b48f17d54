"""The flag keeps the network on the CPU, but not its noise."""

import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--no-cuda", action="store_true")
args = parser.parse_args()

net = torch.nn.Linear(4, 2)
if torch.cuda.is_available() and not args.no_cuda:
    net.cuda()
Tensor = torch.cuda.FloatTensor if torch.cuda.is_available() and not args.no_cuda else torch.FloatTensor  # expect: GPU201 error safe
print(net(Tensor(3, 4).normal_()))
