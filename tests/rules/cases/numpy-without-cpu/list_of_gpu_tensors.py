"""NumPy converts each item of the list."""

import numpy as np
import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
m = nn.Linear(2, 1).to(device)
losses = []
for _ in range(3):
    losses.append(m(torch.ones(2, device=device)).sum().detach())
print(np.mean(losses), np.array(losses))  # expect: GPU504 error, GPU504 error
