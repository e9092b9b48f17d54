import torch
from torch import nn

import earlier_run
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = nn.Linear(2, 2).to(device)
opt = torch.optim.SGD(net.parameters(), lr=torch.tensor(0.1, device=device))
ckpt = torch.load("checkpoint.pt")
net.load_state_dict(ckpt["model"])
opt.load_state_dict(ckpt["opt"])
print("resumed with lr", opt.param_groups[0]["lr"])
