"""Nothing gives this class a device, or an input on a GPU."""

import torch


class Tracker:
    def clip(self, position: torch.Tensor):
        return torch.max(position, torch.zeros(2))
