"""The local rank may be past the last GPU, so the pin follows the program's device."""

import os

import torch
import torch.distributed as dist
from torch import nn


def main():
    local_rank = int(os.environ["LOCAL_RANK"])
    dist.init_process_group("nccl")  # expect: GPU301 error safe
    device = torch.device("cuda", local_rank % torch.cuda.device_count())
    m = nn.Linear(2, 2).to(device)
    dist.barrier()


main()
