"""The ranks agree on what each one writes through object collectives."""

import os

import torch.distributed as dist
import torch.distributed.checkpoint as dcp
import torch


def store(net, folder):
    gpu = int(os.environ["LOCAL_RANK"])
    torch.cuda.set_device(gpu)
    dist.init_process_group("nccl")  # expect: GPU301 error unsafe
    dcp.save(net.to(gpu).state_dict(), checkpoint_id=folder)
