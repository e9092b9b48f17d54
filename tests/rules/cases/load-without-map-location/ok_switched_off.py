"""Neither line can ever run."""

import torch


def train(net, task, device):
    if task in []:
        net.load_state_dict(torch.load("task.pt"))
    if False:
        net.load_state_dict(torch.load("old.pt"))
    net.to(device)
