"""The helper is given the spawned rank, and never pins it."""

import torch
import torch.distributed as dist
import torch.multiprocessing as mp


def setup(rank, world):
    dist.init_process_group("nccl", rank=rank, world_size=world)  # expect: GPU301 error safe


def run(rank, world):
    setup(rank, world)
    m = torch.nn.Linear(2, 2).to(rank)
    out = [None] * world
    dist.all_gather_object(out, rank)


if __name__ == "__main__":
    mp.spawn(run, args=(2,), nprocs=2)
