"""None and -1 mean the CPU, but both tests also send a request for GPU 0 there."""
from typing import Optional

import torch


def select(gpu_id: Optional[int] = None):
    if gpu_id:  # expect: GPU204 error unsafe
        torch.cuda.set_device(gpu_id)
        return torch.device("cuda", gpu_id)
    return torch.device("cpu")


def select_from_settings(settings):
    gpu_id = settings.get("gpu_id") or -1  # expect: GPU204 error unsafe
    if gpu_id < 0:
        return torch.device("cpu")
    torch.cuda.set_device(gpu_id)
    return torch.device("cuda", gpu_id)
