"""With one GPU the test fails too, so it shows no CPU path."""

import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def build(net, opt):
    net.to(device)  # expect: GPU103 warning unsafe
    if opt.ngpu > 1:
        net = torch.nn.DataParallel(net).to(device)
    return net
