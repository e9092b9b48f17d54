"""The mask is an operand of the layer too."""

import torch
from torch import nn


class N(nn.Module):
    def __init__(self):
        super().__init__()
        self.att = nn.MultiheadAttention(4, 1)

    def forward(self, x):
        m = torch.ones(x.size(0), x.size(0), device=x.device).triu(1).bool()  # expect: GPU501 error safe
        return self.att(x, x, x, attn_mask=m)[0]
