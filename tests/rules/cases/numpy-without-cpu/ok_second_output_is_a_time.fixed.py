"""What follows the prediction need not be a tensor."""

import time

import numpy as np
import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Timed(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(4, 4)

    def forward(self, rows):
        start = time.time()
        return self.layer(rows), time.time() - start


net = Timed().to(device)  # expect: GPU103 warning unsafe
spent = []
for _ in range(3):
    scores, seconds = net(torch.ones(2, 4).to(device))  # expect: GPU103 warning unsafe
    spent.append(seconds)
print(np.mean(spent))
