"""Whichever tensor the variable holds, the scale is made where that is."""

import torch


def first_hit(mask: torch.Tensor, width):
    spot = torch.nonzero(mask)[:1] if mask.any() else torch.zeros(1, 2)
    return spot / torch.tensor([width, width], device=spot.device)
