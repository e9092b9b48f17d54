"""The helper joins the group, and the trainer never pins."""

import os

import torch
from torch.distributed import init_process_group
from torch.nn.parallel import DistributedDataParallel as DDP


def ddp_setup():
    init_process_group(backend="nccl")  # expect: GPU301 error safe


class Trainer:
    def __init__(self, model):
        self.gpu_id = int(os.environ["LOCAL_RANK"])
        self.model = DDP(model.to(self.gpu_id), device_ids=[self.gpu_id])

    def save(self):
        torch.distributed.barrier()


def main():
    ddp_setup()
    Trainer(torch.nn.Linear(2, 2)).save()


if __name__ == "__main__":
    main()
