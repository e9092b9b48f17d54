"""Each rank sees one GPU, and that is number 0."""

import os
import torch.nn as nn
import torch.distributed as dist
import torch.multiprocessing as mp


def worker(rank, world):
    os.environ["CUDA_VISIBLE_DEVICES"] = str(rank)
    dist.init_process_group("nccl", rank=rank, world_size=world)
    return nn.Linear(2, 2).to(0)  # expect: GPU402 error safe


if __name__ == "__main__":
    mp.spawn(worker, args=(4,), nprocs=4)
