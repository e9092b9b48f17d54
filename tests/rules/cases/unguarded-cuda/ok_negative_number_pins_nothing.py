import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--gpu", type=int, default=0)
args = parser.parse_args()

torch.cuda.set_device(args.gpu)
device = torch.device("cuda" if args.gpu >= 0 and torch.cuda.is_available() else "cpu")
print(torch.ones(4, device=device).sum())
