"""Nothing shows how many nodes there are."""
import torch
import torch.distributed as dist


def join(local_rank, world_size):
    torch.cuda.set_device(local_rank)
    dist.init_process_group("nccl", rank=local_rank, world_size=world_size)  # expect: GPU305 warning
