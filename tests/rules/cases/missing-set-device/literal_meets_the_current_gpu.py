"""The two are together only while GPU 0 is current."""

import os

import torch
import torch.distributed as dist

local_rank = int(os.environ["LOCAL_RANK"])
dist.init_process_group("nccl")  # expect: GPU301 error unsafe
scale = torch.ones(2).to("cuda:0")  # expect: GPU101 error unsafe
print(scale * torch.ones(2).cuda())  # expect: GPU102 error
