"""A buffer would follow the cast to bfloat16, so the fix is unsafe."""

import torch
from torch import nn


class M(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("freq", torch.arange(4) / 3.0, persistent=False)  # expect: GPU505 error unsafe
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x).float() * self.freq


m = M().to(torch.bfloat16)
print(m(torch.ones(4, dtype=torch.bfloat16)))
