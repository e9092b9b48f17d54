"""A layer works wherever its input is, and a caller's autocast there narrows the product."""
import torch


class Scores(torch.nn.Module):
    @torch.cuda.amp.autocast(enabled=False)  # expect: GPU107 warning
    def forward(self, rows):
        return rows.float() @ rows.float().T
