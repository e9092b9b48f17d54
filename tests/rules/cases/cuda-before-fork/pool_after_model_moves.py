"""Pool forks on Linux with Python 3.11, and the children cannot use the parent's CUDA."""
from multiprocessing import Pool

import torch

NET = torch.nn.Linear(64, 1).cuda()  # expect: GPU103 warning unsafe


def rate(seed):
    torch.manual_seed(seed)
    return NET(torch.randn(64, device="cuda")).item()  # expect: GPU103 warning unsafe


if __name__ == "__main__":
    with Pool(4) as pool:  # expect: GPU403 warning
        print(pool.map(rate, range(16)))
