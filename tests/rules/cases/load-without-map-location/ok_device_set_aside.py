"""The interface imposes the parameter, and the file holds only numbers."""

import torch


class Warmup:
    def load(self, path, device=None):
        del device
        self.steps = torch.load(path)["steps"]


class StepScheduler:
    def load(self, path, device=None):
        self.steps = torch.load(path)["steps"]
