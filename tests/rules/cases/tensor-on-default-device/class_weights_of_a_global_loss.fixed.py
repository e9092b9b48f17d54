"""The loss keeps the weights, and is used in another body."""

import torch
import torch.nn as nn

device = "cuda" if torch.cuda.is_available() else "cpu"
model = nn.Linear(10, 3).to(device)
weights = torch.FloatTensor([0.2, 1.0, 3.0]).to(device)  # expect: GPU501 error unsafe
criterion = nn.CrossEntropyLoss(weight=weights)


def step(x, y):
    return criterion(model(x.to(device)), y.to(device))
