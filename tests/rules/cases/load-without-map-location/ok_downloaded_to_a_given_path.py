"""Nothing shows where these weights were saved."""

import torch

from urllib.request import urlretrieve


def restore(net, address, path, device):
    urlretrieve(address, path)
    net.load_state_dict(torch.load(path))
    return net.to(device)
