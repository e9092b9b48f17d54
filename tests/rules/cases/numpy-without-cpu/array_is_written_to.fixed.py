"""On the CPU the write reaches the tensor, and with a copy it would not."""

import torch

torch.manual_seed(0)
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
x = torch.ones(3, device=device)
view = x.cpu().numpy()  # expect: GPU504 error unsafe
view[0] = 5
print(round(x.sum().item(), 4))
