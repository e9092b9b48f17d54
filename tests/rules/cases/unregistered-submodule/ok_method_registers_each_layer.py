import torch


class Stack(torch.nn.Module):
    def __init__(self, depth):
        super().__init__()
        self.count = 0
        self.layers = []
        for _ in range(depth):
            layer = torch.nn.Linear(4, 4)
            self.adopt(layer)
            self.layers.append(layer)

    def adopt(self, layer):
        self.count += 1
        setattr(self, f"layer{self.count}", layer)

    def forward(self, rows):
        for layer in self.layers:
            rows = layer(rows)
        return rows
