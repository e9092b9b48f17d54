"""`device` only says where the result goes."""

import torch
import torch.nn as nn

torch.manual_seed(0)


def extract(net, x, device="cpu"):
    out = net(x.cuda())  # expect: GPU103 warning
    return out.to(device)


print(round(extract(nn.Linear(2, 1).cuda(), torch.ones(2)).item(), 3))  # expect: GPU103 warning
