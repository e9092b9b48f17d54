"""Ray hides the other GPUs from this actor."""

import ray
import torch


@ray.remote(num_gpus=1)
class Worker:
    def __init__(self, net):
        self.net = net.to(torch.device("cuda:0"))
