"""This branch is for one machine."""

import torch


def start(platform):
    if platform == "local":
        torch.cuda.set_device(torch.distributed.get_rank())
