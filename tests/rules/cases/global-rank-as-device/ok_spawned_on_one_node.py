"""Fine: the program starts its own ranks, on one node."""

import torch
import torch.distributed as dist


def work(rank, world):
    dist.init_process_group("nccl", rank=rank, world_size=world)
    torch.cuda.set_device(dist.get_rank())
    print(torch.ones(1).cuda())


if __name__ == "__main__":
    torch.multiprocessing.spawn(work, args=(2,), nprocs=2)
