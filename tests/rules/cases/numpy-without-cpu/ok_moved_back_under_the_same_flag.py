"""Fine: the flag that moves the work also brings it back."""

import torch
from torch import nn

use_cuda = torch.cuda.is_available()
m = nn.Linear(2, 2)
x = torch.ones(2)
if use_cuda:
    m.cuda()
    x = x.cuda()
y = m(x)
if use_cuda:
    y = y.cpu()
print(y.detach().numpy())
