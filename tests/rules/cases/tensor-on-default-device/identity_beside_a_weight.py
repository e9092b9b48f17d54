"""The identity belongs where the weight is."""

import torch
from torch import nn


class N(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(2, 2)

    def penalty(self):
        return (self.fc.weight @ self.fc.weight.T - torch.eye(2)).norm()  # expect: GPU501 error safe
