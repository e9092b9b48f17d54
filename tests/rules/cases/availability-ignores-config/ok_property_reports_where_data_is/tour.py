"""`shard.device` says where the data is, and asks for nothing."""

import torch

from shard import Shard


def main():
    shard = Shard(torch.ones(3))
    print(shard.device)
    if torch.cuda.is_available():
        copy = shard.cuda()
        print(copy.device)
