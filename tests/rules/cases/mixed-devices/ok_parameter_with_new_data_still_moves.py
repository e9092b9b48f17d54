import torch


class Memory(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.slots = torch.nn.Parameter(torch.empty(4, 4))
        self.slots.data = torch.eye(4)

    def fade(self, device):
        mask = torch.ones(4, 4).to(device)
        return mask * self.slots.data, torch.zeros(1)
