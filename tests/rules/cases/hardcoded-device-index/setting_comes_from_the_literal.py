"""The setting is not the user's: it is given this very GPU."""

import torch


class Coach:
    def __init__(self, opts):
        self.device = "cuda:0"  # expect: GPU101 error
        opts.device = self.device
        self.opts = opts
        self.rows = torch.ones(2).to(self.device)

    def mean(self):
        return torch.ones(2).to(self.opts.device)
