"""The script that starts the ranks pins them, and finds this class by name."""

from torch import nn


class Model:
    def __init__(self, net, local_rank):
        self.net = nn.parallel.DistributedDataParallel(net.cuda(), device_ids=[local_rank])  # expect: GPU103 warning


if __name__ == "__main__":
    Model(nn.Linear(2, 2), int(input()))
