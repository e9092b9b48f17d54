import torch


def scale_at(rows: torch.Tensor):
    knots = torch.linspace(0, 1, 8)  # expect: GPU501 warning safe
    return rows * knots[torch.tensor([3, 4])]
