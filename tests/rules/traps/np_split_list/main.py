import numpy as np
import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = nn.Linear(2, 2).to(device)
with torch.no_grad():
    out = net(torch.ones(4, 2).to(device))
frames = out.unbind(0)
print(np.array(frames).shape)
