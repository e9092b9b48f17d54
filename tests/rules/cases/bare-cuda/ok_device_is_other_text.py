"""The parameter is called `device`, and is never given one."""

import torch

torch.manual_seed(0)


def report(device):
    return device.upper(), torch.ones(2).cuda().sum().item()  # expect: GPU103 warning


for device in ["phone", "tablet"]:
    print(report(device))
