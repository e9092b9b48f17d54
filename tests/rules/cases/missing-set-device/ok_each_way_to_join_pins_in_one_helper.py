import os

import torch
import torch.distributed as dist


def assign(cpu, local_rank):
    if cpu:
        print("on the CPU")
    else:
        torch.cuda.set_device(local_rank)


def start(config):
    if config["slurm"]:
        local_rank = int(os.environ["SLURM_LOCALID"])
        assign(config["cpu"], local_rank)
        dist.init_process_group("nccl")
    else:
        local_rank = int(os.environ["LOCAL_RANK"])
        assign(config["cpu"], local_rank)
        dist.init_process_group("nccl")
    dist.barrier()
