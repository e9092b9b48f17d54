"""The subclass replaces the device that its base kept."""

import torch


class Recorder:
    def __init__(self, device="cpu"):
        self._device = torch.device(device)


class Player(Recorder):
    def __init__(self, device):
        super().__init__()
        self._device = torch.device(device)
