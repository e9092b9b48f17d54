"""Asking for all GPUs names no other first one."""

import torch


def spread(net, device):
    if device == "all":
        return torch.nn.DataParallel(net.to("cuda"))
    return net.to(device)
