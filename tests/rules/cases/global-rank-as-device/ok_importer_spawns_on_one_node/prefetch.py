"""The only program that uses this file starts all its ranks on one node."""

import torch
import torch.distributed as dist


class Prefetcher:
    def run(self):
        torch.cuda.set_device(dist.get_rank())
