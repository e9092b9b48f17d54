"""A group on the CPU carries the plan, so nothing here needs the current GPU yet."""

import os

import torch.distributed as dist
import torch.distributed.checkpoint as dcp


def store(net, folder):
    gpu = int(os.environ["LOCAL_RANK"])
    dist.init_process_group("nccl")  # expect: GPU301 warning unsafe
    hosts = dist.new_group(backend="gloo")
    dcp.save(net.to(gpu).state_dict(), checkpoint_id=folder, process_group=hosts)
