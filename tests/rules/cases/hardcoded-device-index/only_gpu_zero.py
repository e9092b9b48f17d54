"""A warning: nothing contradicts the literals, but they tie the script to GPU 0."""
import torch

net = torch.nn.Linear(4, 2).to("cuda:0")  # expect: GPU101 warning unsafe
rows = torch.ones(3, 4, device="cuda:0")  # expect: GPU101 warning unsafe
print(net(rows).shape)
