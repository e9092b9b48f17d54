"""The back end is a default, and the rank is the one given to the group."""

import torch
import torch.distributed as dist
import torch.multiprocessing as mp


def run(rank, size, backend="nccl"):
    dist.init_process_group(backend, rank=rank, world_size=size)  # expect: GPU301 error
    t = torch.ones(1).cuda(rank)
    dist.all_reduce(t)
    dist.barrier()


if __name__ == "__main__":
    ctx = mp.get_context("spawn")
    for r in range(2):
        ctx.Process(target=run, args=(r, 2)).start()
