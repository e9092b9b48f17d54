"""The result should go back to where the input is."""

import torch


def running_total(rows):
    if rows.is_cuda:
        return rows.cpu().cumsum(0).cuda()  # expect: GPU102 error
    return rows.cumsum(0)
