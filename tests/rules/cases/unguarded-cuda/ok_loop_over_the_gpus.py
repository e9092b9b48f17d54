"""The loop is empty without a GPU."""

import torch

device = "cuda" if torch.cuda.is_available() else "cpu"
names = [torch.cuda.get_device_name(i) for i in range(torch.cuda.device_count())]
print(names, torch.zeros(1, device=device))
