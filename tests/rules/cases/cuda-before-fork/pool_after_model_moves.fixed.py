"""Pool forks on Linux with Python 3.11, and the children cannot use the parent's CUDA."""
from multiprocessing import Pool

import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")

NET = torch.nn.Linear(64, 1).to(device)  # expect: GPU103 warning unsafe


def rate(seed):
    torch.manual_seed(seed)
    return NET(torch.randn(64, device=device)).item()  # expect: GPU103 warning unsafe


if __name__ == "__main__":
    with Pool(4) as pool:  # expect: GPU403 warning
        print(pool.map(rate, range(16)))
