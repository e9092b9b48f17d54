import torch


class Stages(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first = torch.nn.Linear(4, 4).to("cuda:0")  # expect: GPU101 warning
        self.last = torch.nn.Linear(4, 2).to("cuda:1")  # expect: GPU101 warning

    def forward(self, rows):
        hidden = self.first(rows.to("cuda:0"))  # expect: GPU101 warning
        return self.last(hidden.to("cuda:1"))  # expect: GPU101 warning


def predict(rows, device):
    return Stages()(rows).to(device)
