import torch


def score(net, rows, device):
    before = torch.cuda.memory_allocated(0) / 1024  # expect: GPU101 warning
    return net.to(device)(rows.to(device))
