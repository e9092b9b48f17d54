import torch
from torch import nn


def make_head():
    return nn.Sequential(nn.Linear(4, 4))


class Pair(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = make_head()


def main(device):
    model = Pair().to(device)
    return model.head(torch.ones(2, 4).to(device))
