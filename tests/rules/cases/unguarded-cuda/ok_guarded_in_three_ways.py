"""Fine: each wait is reached only on a GPU."""

import torch

device = (
    "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
)
x = torch.ones(2, device=device)
if device == "cuda":
    torch.cuda.synchronize()
sync = torch.cuda.synchronize if device == "cuda" else lambda: None
sync()
device == "cuda" and torch.cuda.synchronize()
