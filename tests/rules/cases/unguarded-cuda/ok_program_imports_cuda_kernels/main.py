"""The fallback is a habit: the kernels need a GPU."""

import torch

import warp

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
grid = torch.zeros(4, 4, device=device)
print(warp.bend(grid))
torch.cuda.synchronize()
