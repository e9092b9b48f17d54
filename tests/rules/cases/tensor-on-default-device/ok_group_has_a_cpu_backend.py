"""Gloo takes the CPU tensors of this group."""

import os
import torch
import torch.distributed as dist

torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
dist.init_process_group("cuda:nccl,cpu:gloo")
dist.all_reduce(torch.ones(1))
