import torch
from torch.nn.parallel import DistributedDataParallel


def wrap(net, local_rank):
    torch.cuda.set_device(local_rank)
    net.to(local_rank)
    return DistributedDataParallel(net, [local_rank], output_device=0)  # expect: GPU101 warning
