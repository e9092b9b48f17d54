"""A package that is out of sight gets all the options."""
import argparse

import torch
import trainers

parser = argparse.ArgumentParser()
parser.add_argument("--device", default="cpu")
args = parser.parse_args()
trainers.fit(torch.nn.Linear(4, 2), **vars(args))
