"""A device string takes one index and no spaces, so both spellings raise."""
import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def spread(net):
    pair = torch.device("cuda:0,1")  # expect: GPU404 error
    return torch.nn.DataParallel(net.to(pair))


def warm_up(size):
    block = torch.rand(size, size, device=device)  # expect: GPU404 error safe
    return (block @ block).sum().item()
