"""The global rank only stands in where there is no local group."""

import torch


def rank_on_node(group):
    if group is None:
        return torch.distributed.get_rank()
    return torch.distributed.get_rank(group=group)


def pin(group):
    torch.cuda.set_device(rank_on_node(group))
