"""RANK counts across all nodes, so the device it names exists only on the first node."""
import os

import torch


class Cluster:
    def __init__(self):
        self.position = int(os.environ["RANK"])
        self.device = torch.device(f"cuda:{self.position}")  # expect: GPU303 error safe
        torch.cuda.set_device(self.device)
        torch.distributed.init_process_group("nccl")

    def is_leader(self):
        return self.position == 0
