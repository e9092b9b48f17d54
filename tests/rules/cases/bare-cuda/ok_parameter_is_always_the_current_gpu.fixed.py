"""The only caller passes "cuda"."""

import torch

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Gain(torch.nn.Module):
    def __init__(self, device):
        super().__init__()
        self.gain = torch.nn.Linear(2, 2).to(device)

    def run(self):
        return self.gain(torch.ones(2, device=DEVICE))  # expect: GPU103 warning unsafe


Gain("cuda").run()
