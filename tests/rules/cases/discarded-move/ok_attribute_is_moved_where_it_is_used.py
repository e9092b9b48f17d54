import torch


class Bank:
    def __init__(self):
        self.slots = torch.ones(4, 4)

    def look_up(self, rows, device):
        self.slots.to(device)
        return rows @ self.slots.t().to(device)
