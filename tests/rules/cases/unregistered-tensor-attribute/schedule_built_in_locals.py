"""The schedule stays on the CPU, and a CPU tensor cannot be indexed by GPU step numbers."""
import torch as th


class Corruptor(th.nn.Module):
    def __init__(self, levels=100):
        super().__init__()
        decay = 1 - th.linspace(1e-4, 2e-2, levels)
        kept = th.cumprod(decay, dim=0)
        self.kept = kept.sqrt()  # expect: GPU505 error unsafe

    def forward(self, rows, level):
        return rows * self.kept[level].unsqueeze(1)
