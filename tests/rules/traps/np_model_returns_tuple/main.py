import numpy as np
import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(2, 2), nn.Linear(2, 2)
    def forward(self, x):
        return self.a(x), self.b(x)
net = Net().to(device)
with torch.no_grad():
    out = net(torch.ones(1, 2).to(device))
print(np.array(out).shape)
