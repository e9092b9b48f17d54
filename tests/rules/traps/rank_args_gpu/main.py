import argparse
import torch
import torch.distributed as dist
from torch import nn

def build(args):
    return nn.Linear(2, 2).cuda(args.gpu)
args = argparse.ArgumentParser().parse_args()
dist.init_process_group("nccl")
rank = dist.get_rank()
torch.cuda.set_device(rank)
args.gpu = rank
build(args)
