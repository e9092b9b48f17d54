"""`"cuda"` and `.cuda()` are only on the path without a group, so no rank uses GPU 0."""

import os
import torch
import torch.distributed as dist


def main(net, rows, distributed):
    if distributed:
        dist.init_process_group("nccl")  # expect: GPU301 warning unsafe
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
    else:
        device = torch.device("cuda")
    net.to(device)
    if not distributed:
        rows = rows.cuda()  # expect: GPU103 warning safe
    return net(rows)
