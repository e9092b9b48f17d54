"""Chooses a GPU without making it current, which breaks the unindexed move in losses.py."""
import argparse

import torch
from losses import horizon_loss


def main():
    cli = argparse.ArgumentParser()
    cli.add_argument("--gpu", type=int, default=0)
    where = torch.device("cuda", cli.parse_args().gpu)
    net = torch.nn.Linear(48, 12).to(where)
    history = torch.randn(16, 60, device=where)
    horizon_loss(net(history[:, :48]), history[:, 48:]).backward()  # expect: GPU102 error


if __name__ == "__main__":
    main()
