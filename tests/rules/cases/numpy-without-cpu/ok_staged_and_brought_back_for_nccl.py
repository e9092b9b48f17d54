import torch
import torch.distributed as dist


def stage(rows):
    return rows.cuda() if dist.get_backend() == "nccl" else rows


def total():
    counts = stage(torch.ones(4))
    dist.all_reduce(counts)
    if dist.get_backend() == "nccl":
        counts = counts.cpu()
    return counts.numpy()
