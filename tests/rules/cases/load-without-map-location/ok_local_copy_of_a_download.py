"""The file is the published one, fetched beforehand."""

import torch


def restore(net, path, address, device):
    weights = torch.load(path) if path else torch.hub.load_state_dict_from_url(address)
    net.load_state_dict(weights)
    return net.to(device)
