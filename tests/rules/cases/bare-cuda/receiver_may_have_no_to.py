"""A class of this project has a `cuda` and no `to`, so the call cannot be respelt."""

import torch
import torch.nn as nn

torch.manual_seed(0)


class Batch:
    def __init__(self, x):
        self.x = x

    def cuda(self):
        return Batch(self.x.cuda())


def run(batches, device):
    net = nn.Linear(2, 1).to(device)
    return [round(net(b.cuda().x).item(), 3) for b in batches]  # expect: GPU102 error


print(run([Batch(torch.ones(2))], "cuda" if torch.cuda.is_available() else "cpu"))
