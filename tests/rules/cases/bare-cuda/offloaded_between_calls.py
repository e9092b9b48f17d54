"""The encoder rests on the CPU, so its own device says nothing of the work."""

from torch import nn


class Pipe:
    def __init__(self, device):
        self.device = device
        self.enc = nn.Linear(2, 2).to(device)

    def run(self, x):
        self.enc.cuda()  # expect: GPU102 error unsafe
        y = self.enc(x.cuda())  # expect: GPU102 error unsafe
        self.enc.cpu()
        return y
