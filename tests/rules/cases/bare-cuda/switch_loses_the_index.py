"""The module works on any GPU, and its switch names only the current one."""

import torch
from torch import nn


class Flow(nn.Module):
    def __init__(self, use_gpu):
        super().__init__()
        self.use_gpu = use_gpu

    def forward(self, rows):
        return rows + torch.rand(3, device=rows.device)

    def generate(self, seed):
        return seed.cuda() if self.use_gpu else seed  # expect: GPU102 error
