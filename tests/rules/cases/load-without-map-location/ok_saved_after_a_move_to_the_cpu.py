"""The network is on the CPU when it is saved."""

import torch


def restore(net, path, device):
    net.load_state_dict(torch.load(path))
    return net.to(device)


def keep(net, path):
    net = net.cpu()
    torch.save(net.state_dict(), path)
