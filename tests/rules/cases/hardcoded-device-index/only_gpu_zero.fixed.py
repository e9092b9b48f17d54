"""A warning: nothing contradicts the literals, but they tie the script to GPU 0."""
import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")

net = torch.nn.Linear(4, 2).to(device)  # expect: GPU101 warning unsafe
rows = torch.ones(3, 4, device=device)  # expect: GPU101 warning unsafe
print(net(rows).shape)
