import torch
from torch import nn


def prepare(net, use_gpu: bool, parallel):
    if use_gpu:
        net.cuda()
    distance = nn.MSELoss()
    if parallel:
        distance = nn.DataParallel(distance)
    return distance.cuda()
