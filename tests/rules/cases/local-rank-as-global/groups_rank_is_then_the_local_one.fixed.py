import os

import torch
import torch.distributed as dist

dist.init_process_group("nccl", rank=int(os.environ["RANK"]))  # expect: GPU305 error unsafe
torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", dist.get_rank())))
