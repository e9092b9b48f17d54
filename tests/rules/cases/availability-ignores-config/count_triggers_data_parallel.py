"""With the cpu setting on a two-GPU machine, DataParallel wraps CPU weights and raises."""
import torch
from torch import nn


def place(net, cfg):
    on_gpu = torch.cuda.is_available() and not cfg.trainer.force_cpu
    net.to("cuda" if on_gpu else "cpu")
    if torch.cuda.device_count() > 1:  # expect: GPU201 error unsafe
        net = nn.DataParallel(net)
    return net
