"""Only the folder is named for checkpoints."""

import torch


def build(net, device):
    net.to(device)
    statistics = torch.load("models/ckpt/stats.pt")
    return statistics["mean"], statistics["var"]
