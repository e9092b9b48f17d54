"""Both branches work out the rank's GPU, and only one makes it current."""

import os

import torch
import torch.distributed as dist


def join(job):
    if "SLURM_LOCALID" in os.environ:
        job.gpu = int(os.environ["SLURM_LOCALID"])
    else:
        job.gpu = int(os.environ["LOCAL_RANK"])
        torch.cuda.set_device(job.gpu)
    dist.init_process_group("nccl")  # expect: GPU301 error
    dist.broadcast_object_list(job.seeds)
