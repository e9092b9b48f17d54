"""The moved window is thrown away, so the product mixes CPU and GPU tensors."""
import torch
from torch import nn


class Taper(nn.Module):
    def forward(self, frames):
        window = torch.hann_window(frames.size(-1))
        window.to(frames.device)  # expect: GPU503 error safe
        tapered = frames * window
        return tapered - tapered.mean(-1, keepdim=True)
