"""The device is not known until the file is loaded."""

import torch


def restore(net, path):
    checkpoint = torch.load(path)
    config = checkpoint["config"]
    net.load_state_dict(checkpoint["model"])
    return net.to(torch.device(config["device"]))
