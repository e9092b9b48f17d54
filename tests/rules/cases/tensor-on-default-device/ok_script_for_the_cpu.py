"""The script trains its own network, and never names a device."""

import torch


class Shift(torch.nn.Module):
    def forward(self, rows):
        return rows + torch.arange(rows.size(-1))


net = Shift()
net(torch.ones(2, 3, requires_grad=True)).sum().backward()
