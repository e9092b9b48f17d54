"""No other node can reach the group."""
import os

import torch
import torch.distributed as dist


def join(local_rank, rows, world_size):
    os.environ["MASTER_ADDR"] = "localhost"
    torch.cuda.set_device(local_rank)
    dist.init_process_group("nccl", rank=local_rank, world_size=world_size)
    return torch.utils.data.DistributedSampler(rows, rank=local_rank)
