import torch
from torch import nn

from train import step
class Batch:
    def __init__(self):
        self.x = torch.ones(1, 2)
    def to(self, device):
        self.x = self.x.to(device)
class Net(nn.Linear):
    def forward(self, batch):
        return super().forward(batch.x)
print(step(Net(2, 1), [(Batch(), torch.ones(1, 1))]).shape)
