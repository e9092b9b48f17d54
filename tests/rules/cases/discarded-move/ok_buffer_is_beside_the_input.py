import torch


class Waves(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("rates", torch.arange(4.0))

    def forward(self, rows):
        self.rates.to(rows.device)
        return rows * self.rates
