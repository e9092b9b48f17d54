"""The flag only turns on what is on already."""

import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--use-gpu", action="store_true")  # expect: GPU205 error
parser.set_defaults(use_gpu=True)
args = parser.parse_args()
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
print(torch.ones(2, device=device))
