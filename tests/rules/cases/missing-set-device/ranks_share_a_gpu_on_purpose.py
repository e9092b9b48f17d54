import os

import torch
import torch.distributed as dist

local_rank, world_size = int(os.environ["LOCAL_RANK"]), int(os.environ["WORLD_SIZE"])
dist.init_process_group(os.environ["BACKEND"])  # expect: GPU301 error safe
if torch.cuda.device_count() < world_size:
    device = torch.device("cuda")
else:
    device = torch.device("cuda", local_rank)
net = torch.nn.Linear(4, 4).to(device)
