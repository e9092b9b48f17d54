"""The move finds nothing to take along."""

from torch import nn


class Coder(nn.Module):
    def __init__(self, use_cuda=False):
        super().__init__()
        if use_cuda:
            self.cuda()  # expect: GPU502 error
        self.encoder = nn.Linear(8, 2)
