"""The loss keeps its weights on the CPU."""

import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
m = nn.Linear(2, 2).to(device)
crit = nn.CrossEntropyLoss(weight=torch.tensor([1.0, 2.0]))  # expect: GPU501 error safe
print(crit(m(torch.ones(1, 2, device=device)), torch.zeros(1, dtype=torch.long, device=device)))
