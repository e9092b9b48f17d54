import torch
from torch import nn

net = nn.Linear(2, 2).cuda()
opt = torch.optim.SGD(net.parameters(), lr=torch.tensor(0.1, device="cuda"))
torch.save({"model": net.state_dict(), "opt": opt.state_dict()}, "checkpoint.pt")
