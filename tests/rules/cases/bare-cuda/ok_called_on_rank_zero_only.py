"""Only rank 0 evaluates, and its GPU is the current one."""

import os
import torch


def evaluate(net, rows, use_cuda):
    return net(rows.cuda() if use_cuda else rows)


def main(net, rows):
    local_rank = int(os.environ["LOCAL_RANK"])
    net.to(local_rank)
    if local_rank == 0:
        evaluate(net, rows, True)
