"""The hardware decides only when the caller leaves the choice open."""

import torch


class Scorer:
    def __init__(self, net, device=None):
        self.device = device
        if self.device is None and torch.cuda.is_available():
            self.device = "cuda"
        self.net = net.to(self.device)
