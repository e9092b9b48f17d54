"""The word "gpu" is the program's own, and cuda:1 is not on offer."""

import torch


class Predictor:
    def __init__(self, net, device, engine=None):
        self.device = device
        if engine is not None:
            net(torch.ones(1).cuda())  # expect: GPU103 warning

    def is_fast(self):
        return self.device == "gpu"
