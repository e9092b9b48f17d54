"""The CPU fallback dies at the synchronize call, which needs a GPU."""
import time

import torch


def time_matmul(size):
    where = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    block = torch.rand(size, size, device=where)
    began = time.perf_counter()
    torch.mm(block, block)
    if torch.cuda.is_available():
        torch.cuda.synchronize()  # expect: GPU104 error safe
    return time.perf_counter() - began
