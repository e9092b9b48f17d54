import torch

from model import Builder


def main(batch):
    torch.cuda.set_device(0)  # expect: GPU101 warning
    return Builder().cuda()(batch)
