"""The batch goes into the network that the constructor moved."""

import argparse
import torch
import torch.nn as nn

torch.manual_seed(0)
parser = argparse.ArgumentParser()
parser.add_argument("--device", default="cuda")
args = parser.parse_args()


class Trainer:
    def __init__(self, device):
        self.device = device
        self.net = nn.Linear(4, 1).to(device)

    def step(self, batch):
        batch = {k: v.cuda() for k, v in batch.items()}  # expect: GPU102 error safe
        return self.net(batch["x"]).sum()


print(round(Trainer(args.device).step({"x": torch.ones(4)}).item(), 3))
