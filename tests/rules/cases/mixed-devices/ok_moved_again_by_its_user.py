"""The early move is idle, and the later one takes the layer along."""

from torch import nn


class Coder(nn.Module):
    def __init__(self, use_cuda=False):
        super().__init__()
        if use_cuda:
            self.cuda()
        self.encoder = nn.Linear(8, 2)


def build(use_cuda):
    coder = Coder(use_cuda)
    return coder.cuda() if use_cuda else coder
