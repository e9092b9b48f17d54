"""The model is on the pinned GPU, and the batch on GPU 0."""

import argparse

import torch
from torch import nn

p = argparse.ArgumentParser()
p.add_argument("--gpu", type=int, default=0)
args = p.parse_args()
torch.cuda.set_device(args.gpu)
m = nn.Linear(2, 2).cuda()
print(m(torch.ones(2).to(args.gpu)))  # expect: GPU101 error safe
