import torch
import torch.distributed as dist


def start(num_nodes):
    if num_nodes > 1:
        raise ValueError("one node only")
    dist.init_process_group("nccl")
    torch.cuda.set_device(dist.get_rank())
