"""The other operand is on the device that this very line chose."""

import torch


class Game:
    def __init__(self, device):
        self.board = torch.zeros(4, device=device)


def main(use_cuda, outside):
    device = torch.device("cuda" if torch.cuda.is_available() and use_cuda else "cpu")
    board = Game(device).board if outside is None else outside.board()
    return board + torch.ones(4, device=device)
