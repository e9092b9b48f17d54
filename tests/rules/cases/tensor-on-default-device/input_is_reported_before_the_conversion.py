"""The input is reported first. Once that follows the weights, the conversion is too."""

import torch


class Forecaster(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(4, 1)

    def forward(self, rows):
        return self.layer(rows)

    def predict(self):
        rows = torch.ones(1, 4)  # expect: GPU501 error unsafe
        return self.layer(rows).detach().numpy()  # expect: GPU504 error
