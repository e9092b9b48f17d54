import torch


class Banded:
    def __init__(self, entries: torch.Tensor):
        self.entries = entries

    @classmethod
    def flat(cls, size) -> "Banded":
        return cls(torch.ones(size))

    def to(self, device):
        return Banded(self.entries.to(device))
