"""That Accelerate is optional does not make its pin a partial one."""

import torch

import os
from accelerate import Accelerator


def main(args, net):
    if args.use_accelerate:
        Accelerator()
    torch.distributed.init_process_group("nccl")
    net.to(int(os.environ["LOCAL_RANK"]))
    torch.distributed.barrier()
