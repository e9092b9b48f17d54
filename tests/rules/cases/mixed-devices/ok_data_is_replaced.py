"""Fine: assigning `.data` moves the tensor."""

import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
w = torch.ones(2)
w.data = w.data.to(device)
print(w * torch.ones(2, device=device))
