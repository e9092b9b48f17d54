"""The parameter is called rank, and its caller passes the launcher's local one."""
import os

import torch
import torch.distributed as dist


def join(rank, world_size):
    torch.cuda.set_device(rank)
    dist.init_process_group("nccl", rank=rank, world_size=world_size)  # expect: GPU305 error unsafe


join(int(os.environ["LOCAL_RANK"]), int(os.environ["WORLD_SIZE"]))
