"""The two are together only while GPU 0 is current."""

import os

import torch
import torch.distributed as dist

local_rank = int(os.environ["LOCAL_RANK"])
torch.cuda.set_device(local_rank)
dist.init_process_group("nccl")  # expect: GPU301 error unsafe
scale = torch.ones(2).to(local_rank)  # expect: GPU101 error unsafe
print(scale * torch.ones(2).cuda())  # expect: GPU102 error
