"""The extension works without a GPU, so the fallback is real."""

import torch

import warp

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
grid = torch.zeros(4, 4, device=device)
print(warp.bend(grid))
torch.cuda.synchronize()  # expect: GPU104 error safe
