"""The parameter is called `device`, and is never given one."""

import torch

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")

torch.manual_seed(0)


def report(device):
    return device.upper(), torch.ones(2).to(DEVICE).sum().item()  # expect: GPU103 warning unsafe


for device in ["phone", "tablet"]:
    print(report(device))
