"""The helper's callers get the name of a GPU."""

import torch.distributed as dist


def device_name():
    return f"cuda:{dist.get_rank()}"  # expect: GPU303 error safe
