"""Packing needs the lengths on the CPU, so they move only for the division."""

import torch
from torch import nn


class M(nn.Module):
    def forward(self, x, lens, masked=False):
        l = torch.tensor([len(a) for a in lens])  # expect: GPU501 error safe
        p = nn.utils.rnn.pack_padded_sequence(x, l)
        if masked:
            return x / l.unsqueeze(1).to(x.device)
        return p
