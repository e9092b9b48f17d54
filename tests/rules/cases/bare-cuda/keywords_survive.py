"""The other arguments of `.cuda()` carry over."""

import torch


def f(net, x, device):
    net.to(device)
    return net(x.cuda(memory_format=torch.channels_last, non_blocking=True))  # expect: GPU102 error safe
