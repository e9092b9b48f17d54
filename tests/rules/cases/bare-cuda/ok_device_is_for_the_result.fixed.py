"""`device` only says where the result goes."""

import torch
import torch.nn as nn

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")

torch.manual_seed(0)


def extract(net, x, device="cpu"):
    out = net(x.to(DEVICE))  # expect: GPU103 warning unsafe
    return out.to(device)


print(round(extract(nn.Linear(2, 1).to(DEVICE), torch.ones(2)).item(), 3))  # expect: GPU103 warning unsafe
