"""Small programs for tests of the real engine."""

BUGGY = """\
import torch


def predict(model, batch, device):
    model.to(device)
    return "é😀", model(batch.cuda())
"""
MENDED = BUGGY.replace("batch.cuda()", "batch.to(device)")

NO_DEVICE = """\
import torch

model = torch.nn.Linear(2, 2).cuda()
batch = torch.ones(2, device="cuda:0")
"""

WORKER = """\
import os

import torch
import torch.distributed as dist

from cluster import setup


def main():
    local_rank = int(os.environ["LOCAL_RANK"])
    setup(local_rank)
    dist.init_process_group("nccl")
    dist.all_reduce(torch.ones(1, device=f"cuda:{local_rank}"))


if __name__ == "__main__":
    main()
"""
SETUP_THAT_PINS = "import torch\n\n\ndef setup(index):\n    torch.cuda.set_device(index)\n"
SETUP_THAT_FORGETS = "def setup(index):\n    print(index)\n"
