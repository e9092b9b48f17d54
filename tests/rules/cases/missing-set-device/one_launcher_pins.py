"""Only one of the two launchers gets a pin."""

import os
import torch
import torch.nn as nn
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel as DDP


def main():
    if "SLURM_LOCALID" in os.environ:
        local = int(os.environ["SLURM_LOCALID"])
        torch.cuda.set_device(local)
    else:
        local = int(os.environ["LOCAL_RANK"])
    dist.init_process_group("nccl")  # expect: GPU301 error
    net = DDP(nn.Linear(2, 2).to(local), device_ids=[local])


main()
