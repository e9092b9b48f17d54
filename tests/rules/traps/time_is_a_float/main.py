import torch
from torch import nn

class Embed(nn.Module):
    def forward(self, x):
        freqs = torch.arange(4)
        return torch.sin(x * freqs)
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = Embed().to(device)
print(net(torch.ones(4).to(device)))
print(net(0.5))
