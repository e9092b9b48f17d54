"""The zeros only hold the places."""

import torch
from torch import nn


class Memory(nn.Module):
    def reset_slots(self):
        self.slots[0] = None

    def clear(self):
        self.slots = {0: torch.zeros(4, 4)}

    def forward(self, query: torch.Tensor):
        return query @ self.slots[0]
