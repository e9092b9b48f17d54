"""The test itself fixes the visible GPUs."""

import torch

from os import environ


def choose(gpu):
    if torch.cuda.is_available():
        environ["CUDA_VISIBLE_DEVICES"] = str(gpu)  # expect: GPU401 error
        return torch.device("cuda")
    return torch.device("cpu")
