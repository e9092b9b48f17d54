"""With --device cuda:1 or cpu the batch still goes to GPU 0, so the forward pass raises."""
import argparse

import torch
from torch import nn


def main():
    cli = argparse.ArgumentParser()
    cli.add_argument("--device", default="cuda")
    cli.add_argument("--steps", type=int, default=20)
    opts = cli.parse_args()

    net = nn.Linear(32, 4).to(opts.device)
    sgd = torch.optim.SGD(net.parameters(), lr=0.05)
    for _ in range(opts.steps):
        rows = torch.randn(16, 32).to("cuda:0")  # expect: GPU101 error safe
        sgd.zero_grad()
        net(rows).square().mean().backward()
        sgd.step()


if __name__ == "__main__":
    main()
