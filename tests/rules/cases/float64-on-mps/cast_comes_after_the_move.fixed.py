"""The array's dtype is not known, but the cast shows that it need not be float32."""
import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--device", choices=["cpu", "cuda", "mps"], default="cpu")
args = parser.parse_args()


def observe(state):
    return torch.from_numpy(state).float().to(args.device)  # expect: GPU108 warning safe


def observe_later(state, dtype):
    moved = torch.from_numpy(state).to(args.device)  # expect: GPU108 warning
    return moved.to(dtype)
