"""The batch arrives on the CPU, as the move of one field shows."""

from torch import nn
import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Readout(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(4, 4)

    def forward(self, batch):
        rows = batch["rows"].float().to(device)  # expect: GPU103 warning unsafe
        return self.layer(rows), batch["sizes"].int().numpy()
