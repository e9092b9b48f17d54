import argparse

import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")

parser = argparse.ArgumentParser()
parser.add_argument("--use-cuda", action="store_true", default=True)
args = parser.parse_args()
net = torch.nn.Linear(4, 4)
if args.use_cuda:
    net.to(device)
print(net(torch.ones(4).to(device)))  # expect: GPU103 warning unsafe
