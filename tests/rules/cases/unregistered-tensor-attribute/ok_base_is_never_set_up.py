import torch


class Bump(torch.nn.Module):
    def __init__(self, centres):
        self.centres = torch.from_numpy(centres)

    def forward(self, rows):
        return torch.exp(-((rows - self.centres) ** 2))
