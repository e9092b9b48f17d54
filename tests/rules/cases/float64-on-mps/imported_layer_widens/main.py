"""Only this file picks MPS, so its call gets the finding."""
import torch
from layers import Rotary

device = "mps" if torch.backends.mps.is_available() else "cpu"
net = Rotary()
print(net(torch.ones(4)))
print(net(torch.ones(4, device=device)))  # expect: GPU108 warning
