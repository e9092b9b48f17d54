"""The whole `print` can go behind the guard."""

import torch

torch.manual_seed(0)
device = "cuda" if torch.cuda.is_available() else "cpu"
if torch.cuda.is_available():
    print("GPU:", torch.cuda.get_device_name(0))  # expect: GPU104 error safe
print(torch.ones(2).to(device).sum().item())
