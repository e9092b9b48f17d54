"""DataParallel keeps the network on the first GPU of its list."""

import torch


def pick():
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Trainer:
    def __init__(self, net):
        self.device = pick()
        self.net = net.to(self.device)

    def spread(self):
        self.net = torch.nn.DataParallel(self.net, device_ids=[0, 1])  # expect: GPU101 warning, GPU101 warning
