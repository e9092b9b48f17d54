"""On the second node the rank exceeds the local GPU count: invalid device ordinal."""
import os

import torch
import torch.distributed as dist


def replicate(net):
    dist.init_process_group("nccl")
    me = dist.get_rank()
    local_rank = int(os.environ.get("LOCAL_RANK", me))
    torch.cuda.set_device(local_rank)  # expect: GPU303 error safe
    net.cuda()
    return torch.nn.parallel.DistributedDataParallel(net, device_ids=[local_rank])  # expect: GPU303 error safe
