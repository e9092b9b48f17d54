"""`weight` is there in a `DataParallel` replica too, and `parameters()` is not."""

import torch
import torch.nn as nn

torch.manual_seed(0)
device = "cuda" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.pos = nn.Embedding(8, 4)

    def forward(self, x):
        return x + self.pos(torch.arange(x.size(0), device=x.device))  # expect: GPU501 error safe


print(round(Net().to(device)(torch.ones(3, 4).to(device)).sum().item(), 3))
