"""Keeping the result would also change the dtype, so the fix is unsafe."""

import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
m = nn.Linear(2, 2).to(device)
x = torch.ones(2)
x = x.to(device, torch.float16)  # expect: GPU503 error unsafe
print(m(x))
