import os
import torch
import torch.distributed as dist

rank = int(os.environ["LOCAL_RANK"])
torch.cuda.set_device(rank)
device = torch.device("cuda", rank)
dist.init_process_group("nccl")
side = dist.new_group(backend="gloo")
seen = torch.tensor([1.0])
dist.all_reduce(seen, dist.ReduceOp.SUM, side)
print(seen)
dist.destroy_process_group()
