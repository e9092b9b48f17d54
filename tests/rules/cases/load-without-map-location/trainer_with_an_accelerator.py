"""Accelerate runs this once for each GPU."""

import torch
from accelerate import Accelerator


class Coach:
    def __init__(self, net):
        self.accelerator = Accelerator()
        self.net = self.accelerator.prepare(net)

    def resume(self, path):
        self.net.load_state_dict(torch.load(path))  # expect: GPU106 error unsafe
