"""Each rank restores the tensors to the leader's GPU."""

import os

import torch
import torch.distributed as dist
from torch import nn


def main():
    lr = int(os.environ["LOCAL_RANK"])
    torch.cuda.set_device(lr)
    dist.init_process_group("nccl")
    m = nn.Linear(2, 2).cuda()
    if dist.get_rank() == 0:
        torch.save(m.state_dict(), "c.pt")
    dist.barrier()
    m.load_state_dict(torch.load("c.pt", map_location="cpu"))  # expect: GPU106 error safe


main()
