"""The world has several nodes, and each numbers its workers from 0."""
import torch
import torch.distributed as dist


def work(gpu, args):
    torch.cuda.set_device(gpu)
    dist.init_process_group("nccl", args.url, world_size=args.world_size, rank=gpu)  # expect: GPU305 error


def main(args):
    args.world_size = args.nodes * args.gpus
    torch.multiprocessing.spawn(work, (args,), nprocs=args.gpus)
