import numpy as np
import torch


def overlap(points: torch.Tensor, mask: torch.Tensor = None):
    return (points * mask).sum() if mask is not None else points.sum()


def score(coordinates, **options):
    points = torch.from_numpy(np.stack(coordinates))
    return float(overlap(points, **options))
