"""Other files import the options from here."""
import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--device", default="cpu")
args = parser.parse_args()
torch.manual_seed(0)
