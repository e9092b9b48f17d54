"""Fine: each move is behind a test for a GPU."""

import torch

net = torch.nn.Linear(4, 2)
rows = torch.ones(3, 4)
if torch.cuda.is_available():
    net, rows = net.cuda(), rows.cuda()
print(net(rows))
