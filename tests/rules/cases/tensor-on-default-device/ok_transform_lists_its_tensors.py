import torch
from fastai.data.all import Transform


class Clip(Transform):
    parameters = ("limits",)

    def __init__(self):
        self.limits = torch.tensor([1.0, 2.0])

    def encodes(self, rows: torch.Tensor):
        return torch.minimum(rows.to(rows.device), self.limits)
