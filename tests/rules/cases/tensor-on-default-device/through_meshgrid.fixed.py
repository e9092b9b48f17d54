"""The grid is on the CPU because its axes are."""

import torch
import torch.nn as nn
import torch.nn.functional as F


class Warp(nn.Module):
    def forward(self, img, flow):
        _, _, h, w = img.shape
        ys, xs = torch.meshgrid(torch.arange(h, device=flow.device), torch.arange(w, device=flow.device), indexing="ij")  # expect: GPU501 error safe, GPU501 error safe
        grid = torch.stack((xs, ys), -1).float()[None]
        return F.grid_sample(img, grid + flow.permute(0, 2, 3, 1))
