"""The file moves its network to the GPU that it names."""

import torch
from torch import nn

device = torch.device("cuda:0")  # expect: GPU101 warning unsafe


class Policy(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(3, 3)

    def act(self, state):
        return self.head(torch.FloatTensor(state).to(device))


policy = Policy().to(device)
