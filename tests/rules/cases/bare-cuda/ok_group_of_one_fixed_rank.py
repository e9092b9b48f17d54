import torch
import torch.distributed as dist


def fit(net, rows, size):
    dist.init_process_group("nccl", world_size=size, rank=0)
    return net.cuda()(rows.cuda())  # expect: GPU103 warning, GPU103 warning
