import os

import torch


def asserted(net):
    local, rank = int(os.environ["LOCAL_RANK"]), int(os.environ["RANK"])
    assert local == rank, "one node only"
    torch.cuda.set_device(rank)
    return net.to(rank)


def refused(net):
    rank = int(os.environ["RANK"])
    if rank != int(os.environ["LOCAL_RANK"]):
        raise RuntimeError("one node only")
    torch.cuda.set_device(rank)
    return net.to(rank)
