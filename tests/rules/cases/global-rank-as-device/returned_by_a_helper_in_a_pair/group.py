import torch.distributed as dist


def start():
    dist.init_process_group("nccl")  # expect: GPU301 warning unsafe
    return dist.get_rank(), dist.get_world_size()
