"""The new head has no `weight`, so the fix cannot read its device there."""

import torch
from torch import nn


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(4, 2)

    def forward(self, rows):
        return self.head(rows.to(next(self.parameters()).device))  # expect: GPU102 error unsafe


def fine_tune(device):
    net = Classifier()
    net.head = nn.Sequential(nn.Dropout(), nn.Linear(4, 9))
    return net.to(device)(torch.ones(4))
