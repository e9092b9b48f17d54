"""The weights are copied into a CPU network, so its output converts."""

import torch
from torch import nn

import sys

state = torch.load(sys.argv[1])  # expect: GPU106 warning unsafe
net = nn.Linear(4, state["weight"].size()[0])
net.load_state_dict(state)
print(net(torch.ones(4)).data.numpy())
