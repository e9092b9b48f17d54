"""The network was moved to `device`, whatever its constructor might have been given."""

import torch
from torch import nn


class Writer(nn.Module):
    def __init__(self, device=None):
        super().__init__()
        self.table = nn.Embedding(9, 4)
        self.device = torch.device(device or "cpu")

    def to(self, *args):
        super().to(*args)
        self.device = self.table.weight.device
        return self


def build(**options):
    return Writer(**options)


def main():
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    writer = build().to(device)
    return writer.table(torch.arange(3).to(writer.device))
