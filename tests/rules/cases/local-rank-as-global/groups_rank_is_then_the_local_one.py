import os

import torch
import torch.distributed as dist

dist.init_process_group("nccl", rank=int(os.environ["LOCAL_RANK"]))  # expect: GPU305 error unsafe
torch.cuda.set_device(dist.get_rank())
