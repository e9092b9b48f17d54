import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--warm", default=False)
args = parser.parse_args()
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = torch.nn.Linear(4, 2).to(device)
if args.warm == True:
    net(torch.ones(1, 4).cuda())
