"""The word "gpu" is the program's own, and cuda:1 is not on offer."""

import torch

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Predictor:
    def __init__(self, net, device, engine=None):
        self.device = device
        if engine is not None:
            net(torch.ones(1).to(DEVICE))  # expect: GPU103 warning unsafe

    def is_fast(self):
        return self.device == "gpu"
