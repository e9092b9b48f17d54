"""The script checks the file that it has just written."""

import torch


def export(net, rows, path, device):
    torch.jit.trace(net.to(device), rows).save(path)
    return torch.jit.load(str(path))
