import os

import torch.distributed as dist
import torch


def start():
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("nccl")  # expect: GPU301 warning unsafe
    return dist.get_rank(), dist.get_world_size()
