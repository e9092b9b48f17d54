"""The batch can follow the weights of the object's network."""

from torch import nn


class S:
    def __init__(self, args):
        self.args = args
        self.net = nn.Linear(2, 2).to(args.device)

    def step(self, x):
        return self.net(x.cuda())  # expect: GPU102 error unsafe
