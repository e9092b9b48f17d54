"""A spawned worker works out its cluster-wide rank, and uses that as its GPU."""

import torch
import torch.nn as nn
import torch.distributed as dist
import torch.multiprocessing as mp


def worker(gpu, args):
    rank = args.node_rank * args.gpus + gpu
    dist.init_process_group("nccl", rank=rank, world_size=args.world_size)
    torch.cuda.set_device(gpu)
    return nn.Linear(2, 2).to(gpu)  # expect: GPU303 error safe


def main(args):
    mp.spawn(worker, nprocs=args.gpus, args=(args,))
