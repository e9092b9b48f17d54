"""The ranks take the other branch."""

import torch
from torch import nn


class Trainer:
    def configure(self, local_rank):
        if self.config.world_size > 1:
            torch.cuda.set_device(local_rank)
        else:
            torch.cuda.set_device(0)  # expect: GPU101 error

    def wrap(self, net):
        return nn.parallel.DistributedDataParallel(net, device_ids=[self.config.device_id])
