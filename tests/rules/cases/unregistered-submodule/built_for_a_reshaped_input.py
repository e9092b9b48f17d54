"""The input is reshaped before the new layer gets it."""

import torch.nn as nn


class Net(nn.Module):
    def forward(self, x):
        x = x.flatten(1)
        return nn.Linear(x.size(1), 10)(x)  # expect: GPU506 error
