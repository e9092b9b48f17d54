"""The judge cannot move alone, and its input has no device at hand."""

import argparse

import torch
from judging import judge_with

parser = argparse.ArgumentParser()
parser.add_argument("--device", default="cuda:0")
device = torch.device(parser.parse_args().device)
painter = torch.nn.Linear(4, 2).to(device)
judge = torch.nn.Linear(2, 1).cuda()  # expect: GPU102 error
print(judge_with(judge, painter(torch.ones(4, device=device))))
