import os

import torch


def prepare(args):
    if torch.cuda.is_available():
        torch.cuda.set_device(args.gpu)
        os.environ["CUDA_VISIBLE_DEVICES"] = str(args.gpu)
