import os
import torch
from torch import nn

os.environ["CUDA_VISIBLE_DEVICES"] = "1"
device = torch.device("cuda:1")
print("training on", device)
net = nn.Linear(2, 1).cuda()
print(net(torch.ones(1, 2).cuda()).shape)
