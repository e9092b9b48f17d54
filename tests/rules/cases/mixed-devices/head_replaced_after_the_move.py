"""The new layer is built on the CPU, after the network was moved."""

import torch
import torch.nn as nn

from torchvision import models

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = models.resnet18().to(device)
net.fc = nn.Linear(512, 2)
out = net(torch.rand(1, 3, 64, 64, device=device))  # expect: GPU502 error
