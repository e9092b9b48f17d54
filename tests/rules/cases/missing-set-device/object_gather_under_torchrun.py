"""Object collectives stage on the current GPU, which is 0 on every rank: NCCL errors or hangs."""
import os

import torch
import torch.distributed as dist


@torch.no_grad()
def predict_everywhere(net, shard):
    dist.init_process_group(backend="nccl")  # expect: GPU301 error unsafe
    mine = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
    net.to(mine).eval()
    guesses = [net(rows.to(mine)).argmax(1).tolist() for rows in shard]
    pooled = [None] * dist.get_world_size()
    dist.all_gather_object(pooled, guesses)
    return pooled
