"""The help text offers the CPU."""

import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--device", default="cuda:0", help="a GPU, or cpu")
device = torch.device(parser.parse_args().device)
torch.cuda.reset_peak_memory_stats(device)  # expect: GPU104 error safe
block = torch.ones(64, 64, device=device)
