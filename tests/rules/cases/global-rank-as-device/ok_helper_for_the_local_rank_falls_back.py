import torch
import torch.distributed as dist

NODE_GROUP = None


def get_local_rank():
    if NODE_GROUP is None:
        return dist.get_rank()
    return dist.get_rank(group=NODE_GROUP)


def pin():
    torch.cuda.set_device(get_local_rank())
