import os
import torch
import torch.distributed as dist

rank = int(os.environ["LOCAL_RANK"])
torch.cuda.set_device(rank)
device = torch.device("cuda", rank)
dist.init_process_group("nccl")
mine = torch.tensor([1.0])
parts = [torch.zeros(1) for _ in range(dist.get_world_size())]
dist.all_gather(parts, mine)
print(parts)
dist.destroy_process_group()
