"""A test for one GPU picks a layout, not the kind of device."""

import torch


def place(net, use_gpu):
    if torch.cuda.device_count() == 1:
        net.cuda()
