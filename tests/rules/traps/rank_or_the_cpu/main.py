import torch
import torch.distributed as dist


def current():
    rank = dist.get_rank() if dist.is_initialized() else 0
    return rank if torch.cuda.is_available() else "cpu"


print(torch.ones(2).to(current()))
