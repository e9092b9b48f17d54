import torch


class Schedule:
    def __init__(self):
        self.rates = torch.linspace(0, 1, 8)

    def to(self, device):
        self.rates = self.rates.to(device)
        return self

    def scale(self, rows: torch.Tensor, device):
        self.to("cpu")
        rows = rows.cpu().reshape(-1, 8)
        return (self.rates.unsqueeze(0) * rows).to(device)
