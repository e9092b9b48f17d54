"""The flag picks a kind of device, and the move is made only for "cuda"."""

import torch
from torch import nn

import argparse

parser = argparse.ArgumentParser()
parser.add_argument("--device", choices=["cuda", "cpu"])
args = parser.parse_args()
net = nn.Linear(2, 2).to(args.device)
if net.weight.is_cuda:
    rows = torch.ones(2).cuda()
    torch.cuda.synchronize()
