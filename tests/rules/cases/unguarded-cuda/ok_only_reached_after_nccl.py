"""The one way in starts NCCL, so the fallback inside is never taken."""

import torch
import torch.distributed as dist


def train(net, rows):
    if torch.cuda.is_available():
        net.cuda()
    net(rows)
    torch.cuda.synchronize()


def main(net, rows, local_rank):
    torch.cuda.set_device(local_rank)
    dist.init_process_group("nccl")
    train(net, rows)
