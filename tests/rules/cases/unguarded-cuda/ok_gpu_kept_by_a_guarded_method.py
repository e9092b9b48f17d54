"""The method that names the GPU is only called when one is wanted."""

import torch


class Orbitals:
    def __init__(self, cuda):
        self.device = torch.device("cpu")
        self.table = torch.ones(4)
        if cuda:
            self.table = self.table.cuda()
            self._switch()

    def _switch(self):
        self.device = torch.device("cuda")

    def blank(self):
        return torch.zeros(4, device=self.device)
