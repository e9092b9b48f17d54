import torch
from torch import nn


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(4, 2)

    def forward(self, rows):
        return self.head(rows.cuda())  # expect: GPU102 error unsafe


class Deeper(Classifier):
    def __init__(self):
        super().__init__()
        self.head = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 2))


def predict(device):
    return Classifier().to(device)(torch.ones(4))
