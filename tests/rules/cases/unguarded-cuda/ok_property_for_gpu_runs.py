"""Whoever reads the index may test for a GPU first."""

import torch


class Arguments:
    def place(self, net):
        return net.to(torch.device("cuda" if torch.cuda.is_available() else "cpu"))

    @property
    def index(self):
        return torch.cuda.current_device()
