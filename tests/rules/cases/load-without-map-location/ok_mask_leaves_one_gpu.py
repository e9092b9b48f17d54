import os

import torch


def restore(net, path, local_rank):
    os.environ["CUDA_VISIBLE_DEVICES"] = "0"
    net.to(local_rank)
    net.load_state_dict(torch.load(path))
