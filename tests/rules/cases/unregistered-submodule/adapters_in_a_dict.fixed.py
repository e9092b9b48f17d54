"""The adapters stay on the CPU when the model moves, and no optimizer ever sees them."""
import torch as th


class PerLanguage(th.nn.Module):
    def __init__(self, width=8, languages=("fi", "sw")):
        super().__init__()
        self.norm = th.nn.LayerNorm(width)
        self.adapters = th.nn.ModuleDict()  # expect: GPU506 error unsafe
        for language in languages:
            self.adapters[language] = th.nn.Linear(width, width)

    def forward(self, rows, language="fi"):
        return rows + self.adapters[language](self.norm(rows))
