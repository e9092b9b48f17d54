import torch
from torch import nn

from train import step
step(nn.DataParallel(nn.Linear(2, 1)), torch.ones(4, 2))
