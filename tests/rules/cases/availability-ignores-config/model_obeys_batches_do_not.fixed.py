"""With use_cuda off on a GPU machine the model stays on the CPU but the batches leave it."""
from dataclasses import dataclass

import torch


@dataclass
class RunOptions:
    use_cuda: bool = True
    epochs: int = 3


def fit(net, loader, options: RunOptions):
    if options.use_cuda and torch.cuda.is_available():
        net.cuda()
    sgd = torch.optim.SGD(net.parameters(), lr=0.01)
    for _ in range(options.epochs):
        for rows in loader:
            if torch.cuda.is_available() and options.use_cuda:  # expect: GPU201 error safe
                rows = rows.cuda()
            sgd.zero_grad()
            net(rows).abs().mean().backward()
            sgd.step()
