"""The mask has no effect, so the index after it is not at fault."""

import argparse
import os

import torch

p = argparse.ArgumentParser()
p.add_argument("--gpu", type=int, default=0)
args = p.parse_args()
print(torch.cuda.is_available(), torch.cuda.current_device())
os.environ["CUDA_VISIBLE_DEVICES"] = str(args.gpu)  # expect: GPU401 error
device = torch.device(f"cuda:{args.gpu}")
print(torch.ones(2, device=device))
