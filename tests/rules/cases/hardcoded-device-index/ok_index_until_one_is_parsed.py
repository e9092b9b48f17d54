"""The literal stands in for a device without an index."""

import torch


def free_memory(device):
    index = 0
    if ":" in device:
        index = int(device.split(":")[1])
    return torch.cuda.mem_get_info(index)
