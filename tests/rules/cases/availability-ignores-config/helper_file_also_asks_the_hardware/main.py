"""With this test alone mended, --cpu would part the network from its input."""

import argparse

import torch
from moving import placed

parser = argparse.ArgumentParser()
parser.add_argument("--cpu", action="store_true")
args = parser.parse_args()
net = torch.nn.Linear(4, 2)
if torch.cuda.is_available():  # expect: GPU201 error
    net.cuda()
print(net(placed(torch.ones(4))))
