"""However the size is given, this process starts every rank."""
import os

import torch
import torch.distributed as dist


def work(local_rank, size):
    torch.cuda.set_device(local_rank)
    dist.init_process_group("nccl", world_size=size, rank=local_rank)


if __name__ == "__main__":
    size = int(os.environ.get("WORLD_SIZE", 2))
    torch.multiprocessing.spawn(work, args=(size,), nprocs=size)
