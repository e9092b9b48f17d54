"""The only caller passes "cuda"."""

import torch


class Gain(torch.nn.Module):
    def __init__(self, device):
        super().__init__()
        self.gain = torch.nn.Linear(2, 2).to(device)

    def run(self):
        return self.gain(torch.ones(2, device="cuda"))  # expect: GPU103 warning


Gain("cuda").run()
