"""The data comes from the caller, and the move may do nothing."""

import torch


class Graph(torch.nn.Module):
    def __init__(self, support, device):
        super().__init__()
        self.nodes = torch.nn.Parameter(torch.mm(support, support)).to(device)
