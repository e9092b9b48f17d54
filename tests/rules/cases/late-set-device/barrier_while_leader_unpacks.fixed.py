"""The early barrier puts a dummy tensor on the current GPU, so every rank opens a context on 0."""
import os
import shutil

import torch
import torch.distributed as dist


def start(archive, folder):
    dist.init_process_group("nccl")
    if dist.get_rank() == 0:
        shutil.unpack_archive(archive, folder)
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    dist.barrier()  # expect: GPU302 error unsafe
    return sorted(os.listdir(folder))
