"""The best weights are those that this process saved."""

import torch


def train(net, device, early_stopping):
    net.to(device)
    early_stopping(net)
    net.load_state_dict(torch.load("best.pt"))
