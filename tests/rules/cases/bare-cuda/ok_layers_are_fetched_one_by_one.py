import torch


class Stack(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.ModuleList(torch.nn.Linear(4, 4) for _ in range(3))

    def forward(self, rows):
        home = next(self.parameters()).device
        rows = rows.cuda()  # expect: GPU103 warning unsafe
        for layer in self.layers:
            layer.cuda()  # expect: GPU103 warning unsafe
            rows = layer(rows)
            layer.cpu()
        return rows.to(home)
