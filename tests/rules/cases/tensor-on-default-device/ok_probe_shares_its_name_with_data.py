import torch


class Stem(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = torch.nn.Conv1d(3, 8, 3)

    def length(self):
        return self.conv(torch.zeros(1, 3, 32)).size(-1)


class Head(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.length = Stem().length()

    def forward(self, rows):
        return rows[:, : self.length]
