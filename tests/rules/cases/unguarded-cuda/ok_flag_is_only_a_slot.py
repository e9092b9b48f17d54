import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--device")
args = parser.parse_args()
net = torch.nn.Linear(4, 4).cuda()  # expect: GPU103 warning
