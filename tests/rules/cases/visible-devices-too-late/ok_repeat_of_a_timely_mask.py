import os

import torch


def start(gpus):
    os.environ["CUDA_VISIBLE_DEVICES"] = gpus
    if torch.cuda.is_available():
        os.environ["CUDA_VISIBLE_DEVICES"] = gpus
