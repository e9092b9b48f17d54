"""The class moves these layers itself."""

from torch import nn


class Scales(nn.Module):
    def __init__(self):
        super().__init__()
        self.filters = [nn.Conv1d(1, 1, size) for size in (3, 5)]

    def forward(self, wave):
        total = 0
        for number, each in enumerate(self.filters):
            each.to(wave.device)
            total = total + number * each(wave).mean()
        return total
