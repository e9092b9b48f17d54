"""A new variable would ask only the hardware, and so ignore the flag."""
import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--use-cuda", action="store_true", default=True)  # expect: GPU205 error
args = parser.parse_args()
print(torch.ones(4).cuda())  # expect: GPU103 warning
