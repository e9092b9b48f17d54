"""`--gpu -1` is no index, so the batch has to follow the weights."""

import argparse

import torch
from torch import nn

p = argparse.ArgumentParser()
p.add_argument("--gpu", type=int, default=-1)
args = p.parse_args()
model = nn.Linear(2, 2)
if args.gpu >= 0:
    model.cuda(args.gpu)
else:
    model.cuda()
print(model(torch.ones(2).cuda()))  # expect: GPU102 error unsafe
