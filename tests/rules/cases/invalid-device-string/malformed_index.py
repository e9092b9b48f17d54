"""A device string takes one index and no spaces, so both spellings raise."""
import torch


def spread(net):
    pair = torch.device("cuda:0,1")  # expect: GPU404 error
    return torch.nn.DataParallel(net.to(pair))


def warm_up(size):
    block = torch.rand(size, size, device="cuda: 0")  # expect: GPU404 error safe
    return (block @ block).sum().item()
