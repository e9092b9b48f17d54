"""Matplotlib converts each item."""

import torch
import torch.nn as nn
import matplotlib.pyplot as plt

device = "cuda" if torch.cuda.is_available() else "cpu"
net = nn.Linear(2, 1).to(device)
losses = []
for _ in range(3):
    losses.append(net(torch.ones(2, device=device)).sum().detach())
plt.plot(losses)  # expect: GPU504 error
