"""Under torchrun, `--local_rank` is 0 on every rank, so the fix must not use it."""

import os
import argparse

import torch
import torch.distributed as dist

p = argparse.ArgumentParser()
p.add_argument("--local_rank", type=int, default=0)
args = p.parse_args()


def main(local_rank):
    dist.init_process_group("nccl")
    torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", dist.get_rank())))  # expect: GPU303 error safe
    t = torch.ones(2).cuda()
    dist.all_reduce(t)


main(args.local_rank)
