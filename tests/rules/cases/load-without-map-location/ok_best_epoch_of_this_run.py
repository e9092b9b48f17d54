"""An earlier round of the loop saved the file."""

import torch


def train(net, device, path):
    net.to(device)
    for epoch in range(9):
        if epoch == 8:
            net.load_state_dict(torch.load(path))
        torch.save(net.state_dict(), path)
