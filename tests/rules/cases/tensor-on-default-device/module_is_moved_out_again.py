import torch


class Head(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(4, 1)

    def forward(self, rows):
        return self.layer(rows)

    def score(self, count, device):
        rows = torch.ones(count, 4)  # expect: GPU501 error unsafe
        self.to("cpu")
        self.to(device)
        return self.forward(rows)
