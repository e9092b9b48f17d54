"""Slurm has a variable of its own for the local rank."""

import os

import torch
import torch.distributed as dist


def main():
    rank = int(os.environ["SLURM_PROCID"])
    dist.init_process_group("nccl", rank=rank, world_size=4)
    torch.cuda.set_device(rank)  # expect: GPU303 error safe


main()
