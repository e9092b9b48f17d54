"""Fine: NCCL needs the tensor on a GPU, whatever `device` is."""

import torch
import torch.distributed as dist
from torch import nn


def avg(v, device):
    model = nn.Linear(2, 2).to(device)
    t = model(torch.ones(2).to(device)).detach().cuda()  # expect: GPU103 warning
    dist.all_reduce(t)
    return t
