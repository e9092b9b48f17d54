import os
from urllib.request import urlretrieve

import torch


def copy_from_url(address):
    urlretrieve(address, os.path.basename(address))
    return os.path.basename(address)


def restore(net, path, device):
    net.load_state_dict(torch.load(path))
    return net.to(device)


def build(net, address, device):
    path = copy_from_url(address)
    return restore(net, path, device)


if __name__ == "__main__":
    restore(torch.nn.Linear(4, 4), "pose.pth", "cpu")
