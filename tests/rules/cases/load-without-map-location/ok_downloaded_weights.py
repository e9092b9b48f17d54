"""Nothing shows where these weights were saved."""

import torch

from hub import download_file


def restore(net, address, device):
    path = download_file(address)
    net.load_state_dict(torch.load(path))
    return net.to(device)
