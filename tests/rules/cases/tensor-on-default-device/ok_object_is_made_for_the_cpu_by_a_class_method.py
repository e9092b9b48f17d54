import torch


class Grid:
    @classmethod
    def of(cls, cells, device="cuda"):
        return cls(cells, device=device)

    def __init__(self, cells, device="cuda"):
        self.cells, self.device = cells, device

    def extend(self, points: torch.Tensor):
        ones = torch.ones(points.shape[0], 1, device=self.device)
        return torch.cat([points, ones], dim=1)


def floor(cells, height):
    grid = Grid.of(cells, device="cpu")
    return Grid(cells, "cuda"), grid.extend(torch.tensor([[0.0, 0.0, height]]))
