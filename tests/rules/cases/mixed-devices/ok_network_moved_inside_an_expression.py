"""A network moves in place, also where the result of the move is used."""

import torch


def export_and_check(path, device):
    net = torch.nn.Linear(6, 6).to(device)
    torch.save(net.cpu().state_dict(), path)
    return net(torch.ones(2, 6))
