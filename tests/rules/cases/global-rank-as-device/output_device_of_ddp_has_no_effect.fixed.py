import os

import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel


def wrap(net):
    rank = dist.get_rank()
    local_rank = int(os.environ.get("LOCAL_RANK", rank))
    return DistributedDataParallel(
        net,
        device_ids=[local_rank],  # expect: GPU303 error safe
        output_device=rank,
    )
