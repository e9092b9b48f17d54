"""The class offers the CPU or the current GPU, and no other."""

import torch
from torch import nn


class Flow(nn.Module):
    def __init__(self, use_gpu):
        super().__init__()
        self.use_gpu = use_gpu

    def forward(self, rows):
        return rows + torch.rand(3, device=rows.device)

    def generate(self, seed):
        return seed.cuda() if self.use_gpu else seed
