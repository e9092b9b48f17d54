"""This flag only says where results are stored, so there is no fix."""

import argparse

import torch
from torch import nn

p = argparse.ArgumentParser()
p.add_argument("--use_cuda", action="store_true", help="store features on GPU")
args = p.parse_args()
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")  # expect: GPU201 error
model = nn.Linear(2, 2).to(device)
feats = model(torch.ones(2, 2, device=device))
if not args.use_cuda:
    feats = feats.cpu()
print(feats)
