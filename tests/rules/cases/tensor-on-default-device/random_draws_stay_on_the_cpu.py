"""Each draw is made with the CPU's generator, and moved afterwards."""

import torch
from torch import nn


class M(nn.Module):
    def forward(self, x):
        g = torch.Generator().manual_seed(0)
        n = torch.randn(x.shape, generator=g)  # expect: GPU501 error safe
        k = torch.zeros(x.shape).normal_()  # expect: GPU501 error safe
        e = torch.empty(x.shape)  # expect: GPU501 error safe
        nn.init.normal_(e)
        b = torch.bernoulli(torch.full(x.shape, 0.5))  # expect: GPU501 error safe
        r = torch.rand_like(torch.ones(x.shape))  # expect: GPU501 error safe
        q = torch.multinomial(torch.ones(4), 4)  # expect: GPU501 error safe
        return x + n + k + e + b + r + q
