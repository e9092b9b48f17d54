"""With one GPU the test fails too, so it shows no CPU path."""

import torch


def build(net, opt):
    net.cuda()  # expect: GPU103 warning
    if opt.ngpu > 1:
        net = torch.nn.DataParallel(net).cuda()
    return net
