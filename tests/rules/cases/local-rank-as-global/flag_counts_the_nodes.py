"""The world is an option of its own, and the program is told which node it is on."""
import argparse

import torch
import torch.distributed as dist


def work(index, args):
    torch.cuda.set_device(index)
    dist.init_process_group("nccl", args.url, world_size=args.world_size, rank=index)  # expect: GPU305 error


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--url")
    parser.add_argument("--world-size", type=int)
    parser.add_argument("--node-rank", type=int)
    torch.multiprocessing.spawn(work, (parser.parse_args(),), nprocs=torch.cuda.device_count())
