import argparse
import os
import torch
from torch import nn

cli = argparse.ArgumentParser()
cli.add_argument("--gpu", type=int, default=0)
args = cli.parse_args()
os.environ["CUDA_VISIBLE_DEVICES"] = str(args.gpu)
torch.cuda.set_device(args.gpu)
print(nn.Linear(2, 1)(torch.ones(1, 2)).shape)
