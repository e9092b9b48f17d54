"""The wrapper pins before it calls the worker."""

import os
import torch
import torch.nn as nn
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel as DDP


def on_own_gpu(fn):
    def wrapped(*a):
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        return fn(*a)

    return wrapped


@on_own_gpu
def main():
    dist.init_process_group("nccl")
    net = DDP(nn.Linear(2, 2).cuda())


main()
