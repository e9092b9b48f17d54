import numpy as np
import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = nn.Linear(2, 2).to(device)
x = torch.ones(1, 2).to(device)
net(x).sum().backward()
print(np.array(x.grad))
