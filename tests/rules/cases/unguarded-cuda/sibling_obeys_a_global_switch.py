"""One function obeys the switch, and the other forgets it."""

import torch
import torch.nn.functional as F

USE_CUDA = torch.cuda.is_available()


def train(model, loader):
    for x, y in loader:
        if USE_CUDA:
            x, y = x.cuda(), y.cuda()
        F.nll_loss(model(x), y).backward()


def validate(model, loader):
    return [model(x.cuda()).argmax(1) for x, _ in loader]  # expect: GPU104 error
