import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel


def wrap(net):
    rank = dist.get_rank()
    return DistributedDataParallel(
        net,
        device_ids=[rank],  # expect: GPU303 error safe
        output_device=rank,
    )
