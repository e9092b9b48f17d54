import torch
import torch.distributed as dist


class Link:
    def send(self):
        dist.all_reduce(torch.ones(1, device=f"cuda:{dist.get_rank()}"))
