"""Imported helpers build and restore the optimizer before the move."""
import sys

import torch
from saving import make_optimizer, restore

device = "cuda" if torch.cuda.is_available() else "cpu"
net = torch.nn.Linear(4, 2)
solver = make_optimizer(net)
net = net.to(device)
net, solver = restore(sys.argv[1], net, solver)  # expect: GPU508 error unsafe
