"""The entries of the mask are used as numbers under it."""

import os
import torch.nn as nn


def setup(net, opt):
    os.environ["CUDA_VISIBLE_DEVICES"] = opt.gpu_ids
    ids = [int(i) for i in opt.gpu_ids.split(",")]
    return nn.DataParallel(net.cuda(), device_ids=ids)  # expect: GPU402 error
