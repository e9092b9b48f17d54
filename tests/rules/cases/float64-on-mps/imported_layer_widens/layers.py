import torch


class Rotary(torch.nn.Module):
    def forward(self, rows):
        return rows * torch.arange(4, dtype=torch.float64, device=rows.device).cos().float()
