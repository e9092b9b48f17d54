import torch


def score(net, rows, device="cpu"):
    return net(rows.to(device)).mean()


def rank(net, rows, device):
    net.to(device)
    return score(net, rows)  # expect: GPU105 error safe
