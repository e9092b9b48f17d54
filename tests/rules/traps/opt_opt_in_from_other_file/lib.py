import torch
from torch import nn

def train(use_cuda):
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    net = nn.Linear(2, 1).to(device)
    print(net(torch.ones(1, 2).to(device)).device)
