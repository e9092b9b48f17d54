"""The loss always asks for its rank, and the only group is one of NCCL, which needs a GPU."""

import torch
import torch.distributed as dist


def contrast(scores):
    labels = torch.arange(len(scores)) + len(scores) * dist.get_rank()
    return torch.nn.functional.cross_entropy(scores, labels.cuda())


def main(net, rows, distributed, local_rank):
    if distributed:
        dist.init_process_group("nccl")
        torch.cuda.set_device(local_rank)
    if torch.cuda.is_available():
        net.cuda()
    return contrast(net(rows))
