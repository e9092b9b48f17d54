import torch
from torch import nn

HAS_GPU = torch.cuda.is_available()


class Agent(nn.Module):
    pass
