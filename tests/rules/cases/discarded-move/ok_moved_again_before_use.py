"""The only later use moves the tensor itself."""

import torch


def heatmap(rows: torch.Tensor):
    rows.to("cpu")
    return rows.cpu().numpy()
