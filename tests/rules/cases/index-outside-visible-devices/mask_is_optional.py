"""Without the mask the physical id is right, so there is no fix."""

import argparse
import os

import torch

p = argparse.ArgumentParser()
p.add_argument("--gpu", type=int, default=0)
p.add_argument("--mask", action="store_true")
args = p.parse_args()
if args.mask:
    os.environ["CUDA_VISIBLE_DEVICES"] = str(args.gpu)
device = torch.device(f"cuda:{args.gpu}")  # expect: GPU402 error
print(torch.ones(2, device=device))
