import torch


def init_dist_slurm(local_rank):
    torch.cuda.set_device(local_rank)
