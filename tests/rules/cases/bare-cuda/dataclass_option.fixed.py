"""The batch ignores the device in the configuration."""

from dataclasses import dataclass

import torch.nn.functional as F
from torch import nn


@dataclass
class Config:
    device: str = "cuda:0"
    lr: float = 0.1


def train(cfg: Config, loader):
    model = nn.Linear(4, 2).to(cfg.device)
    for x, y in loader:
        x, y = x.to(cfg.device), y.to(cfg.device)  # expect: GPU102 error safe, GPU102 error safe
        F.cross_entropy(model(x), y).backward()
