import torch


class Walker:
    def __init__(self, device):
        self.last = torch.zeros(4)
        self.last.to(device)

    def reset(self, device):
        self.last = torch.zeros(4, device=device)
