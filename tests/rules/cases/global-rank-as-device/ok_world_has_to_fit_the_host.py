import torch
import torch.distributed as dist


def check(world_size):
    if world_size != 2 or torch.cuda.device_count() < 2:
        raise ValueError("two ranks on two GPUs")


def pin():
    torch.cuda.set_device(dist.get_rank())
