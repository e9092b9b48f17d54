"""The switch saves GPU memory, and offers no run on the CPU."""

import torch
from torch import nn


class Classifier:
    def prepare(self, rows):
        return rows.to(torch.device("cpu" if self.cuda_efficient else "cuda"))  # expect: GPU103 warning unsafe

    def build(self):
        return nn.Linear(2, 2).cuda()  # expect: GPU103 warning unsafe
