"""A size that is only printed decides nothing."""

import torch


def start(net, device):
    net.to(device)
    if torch.device(device).type == "cuda":
        print(f"{torch.cuda.get_device_properties(0).total_memory >> 30} GiB")  # expect: GPU101 warning
        rows = torch.cuda.get_device_properties(0).total_memory >> 24  # expect: GPU101 error
        print(rows)
        return rows
