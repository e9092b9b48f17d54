"""`cuda()` of a library moves no tensor."""

import torch

import tvm

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def start(net):
    target = tvm.cuda()
    return net.to(device), target
