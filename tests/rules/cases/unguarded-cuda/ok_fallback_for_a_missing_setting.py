"""The handler runs only where there is no setting to ask for the CPU."""

import torch


class Task:
    def choose(self, config):
        try:
            self.device = torch.device("cuda" if config.use_gpu else "cpu")
        except AttributeError:
            self.device = torch.device("cuda")  # expect: GPU103 warning

    def step(self, rows):
        return rows.to(self.device)
