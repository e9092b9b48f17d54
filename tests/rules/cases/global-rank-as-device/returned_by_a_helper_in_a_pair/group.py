import torch.distributed as dist


def start():
    dist.init_process_group("nccl")
    return dist.get_rank(), dist.get_world_size()
