import torch
import torch.distributed as dist

from engine import build
dist.init_process_group("nccl")
rank = dist.get_rank()
torch.cuda.set_device(rank)
build({"gpu": rank})
