import torch


class Head(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(4, 1)

    def forward(self, rows):
        return self.layer(rows)

    def score(self, count):
        rows = torch.ones(count, 4)
        self.to("cpu")
        return self.forward(rows)
