"""The batch arrives on the CPU, as the move of one field shows."""

from torch import nn


class Readout(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(4, 4)

    def forward(self, batch):
        rows = batch["rows"].float().cuda()  # expect: GPU103 warning unsafe
        return self.layer(rows), batch["sizes"].int().numpy()
