"""Fine: the loop moves both layers."""

import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
a, b = nn.Linear(2, 2), nn.Linear(2, 2)
for m in (a, b):
    m.to(device)
print(b(a(torch.ones(2, device=device))))
