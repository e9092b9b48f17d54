"""The batch ignores the command's GPU."""

import click
import torch
from torch import nn


@click.command()
@click.option("--gpu", type=int, default=0)
def main(gpu):
    device = torch.device(f"cuda:{gpu}")
    model = nn.Linear(4, 2).to(device)
    x = torch.randn(2, 4).to("cuda")  # expect: GPU102 error safe
    print(model(x))
