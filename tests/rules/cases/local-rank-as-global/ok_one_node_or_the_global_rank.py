"""The world is this node's GPUs, or the rank counts across nodes."""
import os

import torch
import torch.distributed as dist


def by_count(local_rank):
    torch.cuda.set_device(local_rank)
    dist.init_process_group("nccl", rank=local_rank, world_size=torch.cuda.device_count())


def by_sum(local_rank, args):
    torch.cuda.set_device(local_rank)
    rank = args.node_rank * args.gpus + local_rank
    dist.init_process_group("nccl", rank=rank, world_size=args.nodes * args.gpus)


def by_launcher(local_rank):
    torch.cuda.set_device(local_rank)
    dist.init_process_group("nccl", rank=int(os.environ.get("RANK", local_rank)))
