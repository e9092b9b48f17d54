import argparse
import torch
from torch import nn

cli = argparse.ArgumentParser()
cli.add_argument("--gpu", type=int, default=0, help="GPU id")
args = cli.parse_args()
def check(args):
    if args.gpu >= torch.cuda.device_count():
        args.gpu = 0
net = nn.Linear(2, 2).cuda()
check(args)
torch.cuda.set_device(args.gpu)
print(net(torch.ones(1, 2).cuda()).shape)
