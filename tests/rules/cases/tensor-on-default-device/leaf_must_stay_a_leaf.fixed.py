"""A moved copy would get no gradient, so the tensor moves only where it is used."""

import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
w = torch.randn(2, requires_grad=True)  # expect: GPU501 error safe
opt = torch.optim.SGD([w], lr=0.1)
(w.to(device) * torch.ones(2, device=device)).sum().backward()
opt.step()
