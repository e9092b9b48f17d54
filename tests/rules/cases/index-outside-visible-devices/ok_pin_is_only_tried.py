import os

import torch


def prepare(args):
    os.environ["CUDA_VISIBLE_DEVICES"] = args.gpu
    try:
        torch.cuda.set_device(int(args.gpu))
    except RuntimeError:
        pass
