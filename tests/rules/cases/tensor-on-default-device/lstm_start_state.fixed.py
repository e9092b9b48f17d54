"""The start state belongs where the input of the same layer is."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(4, 8, batch_first=True)

    def forward(self, x):
        h0 = torch.zeros(1, x.size(0), 8, device=x.device)  # expect: GPU501 error safe
        c0 = torch.zeros(1, x.size(0), 8, device=x.device)  # expect: GPU501 error safe
        out, _ = self.lstm(x, (h0, c0))
        return out
