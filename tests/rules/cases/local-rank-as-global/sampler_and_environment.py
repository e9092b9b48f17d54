"""A sampler and $RANK need the rank in the whole job too."""
import os

import torch
import torch.distributed as dist
from torch.utils.data import DistributedSampler


def main(args, rows):
    torch.cuda.set_device(args.local_rank)
    os.environ["RANK"] = str(args.local_rank)  # expect: GPU305 error
    dist.init_process_group("nccl")
    return DistributedSampler(rows, dist.get_world_size(), args.local_rank)  # expect: GPU305 error unsafe
