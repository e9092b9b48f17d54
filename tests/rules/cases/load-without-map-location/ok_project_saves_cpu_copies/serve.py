"""The one saver of the project copies each weight to the CPU."""

import torch


def restore(net, path, device):
    net.load_state_dict(torch.load(path))
    return net.to(device)
