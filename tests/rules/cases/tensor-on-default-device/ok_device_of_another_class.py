"""Nothing here calls the method that would put the tile on a GPU."""

import torch


class Tile:
    def move(self, device):
        self.scales = torch.ones(4).cuda(device)

    def update(self, pulses):
        return pulses / self.scales


def fit():
    return Tile().update(torch.ones(4))
