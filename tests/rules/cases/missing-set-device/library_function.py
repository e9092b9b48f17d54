"""A pin changes the whole process, which a function with no known caller may not do."""

import os

import torch
import torch.distributed as dist


def init():
    dist.init_process_group("nccl")  # expect: GPU301 error unsafe
    lr = int(os.environ["LOCAL_RANK"])
    t = torch.ones(1, device=lr)
    dist.barrier()
