import torch
from torch import nn

def noise(g, device="cpu"):
    return torch.randn(1, 2, generator=g, device=device)
def run(device):
    net = nn.Linear(2, 2).to(device)
    print(net(noise(torch.Generator().manual_seed(0))).shape)
run(torch.device("cuda" if torch.cuda.is_available() else "cpu"))
