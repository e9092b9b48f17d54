import json
import os
import torch
import torch.distributed as dist
from torch import nn

if __name__ == "__main__":
    cfg = json.load(open("config.json"))
    local_rank = int(os.environ["LOCAL_RANK"])
    dist.init_process_group("nccl")
    teacher = nn.Linear(2, 2).to(cfg["teacher"])
    student = nn.Linear(2, 1).to(local_rank)
    target = teacher(torch.ones(1, 2).cuda())
    print(student(target.to(local_rank)).shape)
    dist.destroy_process_group()
