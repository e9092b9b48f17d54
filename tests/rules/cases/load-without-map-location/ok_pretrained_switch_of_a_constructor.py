"""Nothing shows how the authors of the network saved it."""

import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Backbone(nn.Module):
    def __init__(self, path, pretrained=False):
        super().__init__()
        self.layer = nn.Linear(4, 4)
        if pretrained:
            self.load_state_dict(torch.load(path))
        self.to(device)
