"""The local rank comes from what the context manager yields."""

import os
import torch.nn as nn
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel as DDP

from contextlib import contextmanager


@contextmanager
def distributed():
    dist.init_process_group(dist.Backend.NCCL)  # expect: GPU301 error unsafe
    try:
        yield int(os.environ["OMPI_COMM_WORLD_LOCAL_RANK"])
    finally:
        dist.destroy_process_group()


with distributed() as local:
    net = DDP(nn.Linear(2, 2).to(local), device_ids=[local])
