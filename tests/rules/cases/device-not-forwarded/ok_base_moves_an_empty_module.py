"""The base class has nothing to move yet."""

from torch import nn


class Base(nn.Module):
    def __init__(self, device="cpu"):
        super().__init__()
        self.to(device)


class Denoiser(Base):
    def __init__(self, device):
        super().__init__()
        self.head = nn.Linear(2, 2, device=device)
