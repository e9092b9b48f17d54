"""What a default factory makes is only a default."""

import torch
import torch.nn as nn
from dataclasses import dataclass

from dataclasses import field


@dataclass
class Config:
    device: torch.device = field(default_factory=lambda: torch.device("cuda:0"))


def build(cfg: Config):
    return nn.Linear(3, 3).to(cfg.device)
