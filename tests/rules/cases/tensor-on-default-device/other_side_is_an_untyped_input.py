"""Only the caller shows that `x` is a tensor."""

import torch


def jitter(x, seed):
    g = torch.Generator().manual_seed(seed)
    return x + torch.randn(x.shape, generator=g)  # expect: GPU501 error unsafe


device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
print(round(jitter(torch.ones(3, device=device), 1).sum().item(), 4))
