import torch
from torch import nn

def resume(model: nn.Module, path, device):
    model.load_state_dict(torch.load(path))
    model.to(device)
