"""One guard serves both the CPU and the choice of GPU."""

import argparse
import torch

parser = argparse.ArgumentParser()
parser.add_argument("--device", default="cpu")
args = parser.parse_args()
block = torch.ones(8, 8, device=args.device)
if torch.device(args.device).type == "cuda":
    torch.cuda.synchronize(args.device)  # expect: GPU104 error safe
