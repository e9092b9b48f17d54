import torch
from torch import nn


class Base(nn.Module):
    def __init__(self, device="cuda"):
        super().__init__()
        self.scale = torch.ones(4, device=device)


class Boosted(Base):
    def __init__(self, device):
        super(Base, self).__init__()
        self.scale = torch.zeros(4, device=device)
