"""Rank 0 saved the file, and only rank 0 reads it."""

import torch
from torch import nn


def restore(net, path, rank, local_rank):
    net = nn.parallel.DistributedDataParallel(net, device_ids=[local_rank])
    if rank <= 0:
        net.load_state_dict(torch.load(path))
