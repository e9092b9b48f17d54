import torch

from registry import build


def main(args):
    torch.cuda.set_device(args.gpu)
    build(args.method)(args).step(torch.ones(3))
