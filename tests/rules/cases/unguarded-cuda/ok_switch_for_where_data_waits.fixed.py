"""The switch saves GPU memory, and offers no run on the CPU."""

import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Classifier:
    def prepare(self, rows):
        return rows.to(torch.device("cpu" if self.cuda_efficient else "cuda"))  # expect: GPU103 warning unsafe

    def build(self):
        return nn.Linear(2, 2).to(device)  # expect: GPU103 warning unsafe
