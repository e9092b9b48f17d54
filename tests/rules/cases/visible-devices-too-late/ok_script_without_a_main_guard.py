"""The query that the module body leads to is the one after the mask."""

import torch

import os


def set_up(gpu):
    os.environ["CUDA_VISIBLE_DEVICES"] = str(gpu)
    return torch.cuda.is_available()


def main():
    print(set_up(1))


main()
