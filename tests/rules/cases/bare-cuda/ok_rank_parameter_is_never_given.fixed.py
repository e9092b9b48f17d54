"""The only caller leaves the rank at 0."""

import torch


class Fitter:
    def __init__(self, net, local_rank=0):
        self.device = torch.device(f"cuda:{local_rank}")
        self.net = net.to(self.device)

    def step(self, rows):
        pool = torch.zeros(3).to(self.device)  # expect: GPU103 warning unsafe
        return len(pool), len(rows)


Fitter(torch.nn.Linear(3, 3)).step([])
