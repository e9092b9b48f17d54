"""The helper's callers get the name of a GPU."""

import os

import torch.distributed as dist


def device_name():
    return f"cuda:{int(os.environ.get('LOCAL_RANK', dist.get_rank()))}"  # expect: GPU303 error safe
