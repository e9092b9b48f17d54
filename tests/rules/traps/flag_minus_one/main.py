import argparse
import torch
from torch import nn

cli = argparse.ArgumentParser()
cli.add_argument("--gpu-id", type=int, default=0, help="GPU id, -1 for the CPU")
args = cli.parse_args()
device = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")
net = nn.Linear(2, 1).to(device)
print(net(torch.ones(1, 2).to(device)).shape)
