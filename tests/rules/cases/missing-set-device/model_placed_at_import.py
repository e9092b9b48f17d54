"""The model is on GPU 0 already, so a later pin would part it from its input."""

import os

import torch
import torch.distributed as dist
from torch import nn

M = nn.Linear(2, 2).cuda()  # expect: GPU102 error


def main():
    lr = int(os.environ["LOCAL_RANK"])
    dist.init_process_group("nccl")  # expect: GPU301 error
    y = M(torch.ones(2).cuda()).to(lr)  # expect: GPU102 error
    dist.all_reduce(y)


main()
