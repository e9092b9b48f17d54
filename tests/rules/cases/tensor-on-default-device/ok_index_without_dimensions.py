import torch


def scale_at(rows: torch.Tensor):
    knots = torch.linspace(0, 1, 8)
    first = rows * knots[torch.tensor(3)]
    return first * knots[torch.searchsorted(knots, knots[2])]
