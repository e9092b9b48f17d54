"""The job takes its number of GPUs from the group, so the field is no switch."""

from dataclasses import dataclass

import torch
import torch.distributed as dist


@dataclass
class Job:
    n_gpus: int = 8


def prepare(net, job: Job):
    n_gpus = dist.get_world_size()
    if torch.cuda.is_available():
        net = net.cuda()
    return net, 256 // max(n_gpus, 1)
