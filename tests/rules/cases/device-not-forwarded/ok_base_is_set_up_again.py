"""The second call gives the base its device."""

import torch


class Base:
    def __init__(self, device="cpu"):
        self.device = torch.device(device)


class Strategy(Base):
    def __init__(self, device):
        super().__init__()
        Base.__init__(self, device=device)
