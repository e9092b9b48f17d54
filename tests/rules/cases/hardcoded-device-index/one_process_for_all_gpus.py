"""`DataParallel` is the mode without ranks."""

import torch
from torch import nn


def wrap(net, mode, local_rank):
    torch.cuda.set_device(local_rank)
    if mode == "dp":
        return nn.DataParallel(net, device_ids=[0, 1])  # expect: GPU101 warning, GPU101 warning
    return net
