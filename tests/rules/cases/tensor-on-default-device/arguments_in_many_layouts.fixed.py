"""The new argument fits each layout, also after text that is not ASCII."""

import torch
from torch import nn


class N(nn.Module):
    def forward(self, x):
        é = "ü"
        m = torch.zeros(  # expect: GPU501 error safe
            x.size(0),
            4,  # width
            device=x.device,
        )
        k = torch.ones(  # expect: GPU501 error safe
            3,
            4,
            device=x.device,
        )
        j = torch.ones(*x.shape, device=x.device)  # expect: GPU501 error safe
        h = torch.tensor([i for i in range(4)], device=x.device)  # expect: GPU501 error safe
        return x + m + k + j + h
