import torch

import importlib


def main(name, local_rank):
    torch.distributed.init_process_group("nccl")
    torch.cuda.set_device(local_rank)
    importlib.import_module(name).run()
