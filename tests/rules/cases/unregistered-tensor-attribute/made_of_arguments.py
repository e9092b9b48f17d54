"""What a constructor is given is plain data."""

import torch
import torch.nn as nn


class Norm(nn.Module):
    def __init__(self, mean, std):
        super().__init__()
        self.mean, self.std = torch.tensor(mean).view(-1, 1, 1), torch.tensor(std).view(-1, 1, 1)  # expect: GPU505 error

    def forward(self, img):
        return (img - self.mean) / self.std
