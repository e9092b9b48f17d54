"""The device context is entered without a `with` of its own."""

import torch

from contextlib import ExitStack


def run(net, x, gpu):
    with ExitStack() as stack:
        stack.enter_context(torch.cuda.device(gpu))
        net.cuda(gpu)
        return net(x.cuda())
