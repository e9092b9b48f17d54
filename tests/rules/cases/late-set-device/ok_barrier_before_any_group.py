"""No group exists yet, so the helper skips its barrier."""

import os

import torch
import torch.distributed as dist


def wait_for_all():
    if dist.is_initialized():
        dist.barrier()


def main():
    os.makedirs("runs", exist_ok=True)
    wait_for_all()
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("nccl")
    wait_for_all()
