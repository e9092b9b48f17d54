"""Slurm has a variable of its own for the local rank."""

import os

import torch
import torch.distributed as dist


def main():
    rank = int(os.environ["SLURM_PROCID"])
    local_rank = int(os.environ.get("SLURM_LOCALID", rank))
    dist.init_process_group("nccl", rank=rank, world_size=4)
    torch.cuda.set_device(local_rank)  # expect: GPU303 error safe


main()
