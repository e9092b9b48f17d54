import torch

from ranking import highest


def step(net, args):
    net.cuda(args.gpu)
    return highest(torch.ones(9))
