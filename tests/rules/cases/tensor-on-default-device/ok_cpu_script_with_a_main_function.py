"""The script trains on the CPU, and names no device."""

import torch
from torch import nn


class Agent(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(2, 1)

    def learn(self):
        value = self.head(torch.ones(2))
        value.backward()
        return value.detach().numpy()


def main():
    Agent().learn()


if __name__ == "__main__":
    main()
