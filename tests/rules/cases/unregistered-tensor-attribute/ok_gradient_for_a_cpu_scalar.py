"""Autograd gives a gradient for an input on any device."""

import torch
from torch import nn


class Penalty(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = torch.tensor(1.0).requires_grad_()

    def forward(self, logits):
        loss = (logits * self.scale).softmax(0).sum()
        return torch.autograd.grad(loss, [self.scale], create_graph=True)
