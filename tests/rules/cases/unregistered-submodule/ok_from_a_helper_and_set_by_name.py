"""Each layer that the helper builds also becomes an attribute."""

from torch import nn


def head():
    return nn.Sequential(nn.Linear(2, 1))


class Critics(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = []
        for number in range(3):
            layer = head()
            self.heads.append(layer)
            setattr(self, f"head{number}", layer)

    def forward(self, rows):
        return [layer(rows) for layer in self.heads]
