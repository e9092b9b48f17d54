"""The index is read before the pin, and used after it."""

import os
import torch
import torch.nn as nn
import torch.distributed as dist

dist.init_process_group("nccl")
torch.accelerator.set_device_index(int(os.environ["LOCAL_RANK"]))
device = torch.cuda.current_device()  # expect: GPU302 error safe
net = nn.Linear(2, 2).to(device)
