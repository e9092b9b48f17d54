"""Fine: the whole group works on the CPU."""

import os

import torch.distributed as dist
from torch import nn


def main():
    dist.init_process_group("gloo")
    r = int(os.environ["LOCAL_RANK"])
    m = nn.parallel.DistributedDataParallel(nn.Linear(2, 2))
    dist.barrier()


main()
