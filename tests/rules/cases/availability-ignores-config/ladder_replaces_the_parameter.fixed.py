"""The parameter only counts on a host without a GPU."""

import torch


class Scorer:
    def __init__(self, net, device="cpu"):
        self.device = device
        if torch.cuda.is_available():  # expect: GPU201 error safe
            self.device = device
        self.net = net.to(self.device)
