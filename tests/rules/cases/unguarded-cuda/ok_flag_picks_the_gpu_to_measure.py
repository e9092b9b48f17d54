"""A benchmark of GPU memory has no use for any other kind of device."""

import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--device", default="cuda:0")
device = torch.device(parser.parse_args().device)
torch.cuda.reset_peak_memory_stats(device)
block = torch.ones(64, 64, device=device)
torch.cuda.synchronize(device)
print(torch.cuda.max_memory_allocated(device))
