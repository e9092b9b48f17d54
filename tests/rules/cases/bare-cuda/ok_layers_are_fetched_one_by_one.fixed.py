import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Stack(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.ModuleList(torch.nn.Linear(4, 4) for _ in range(3))

    def forward(self, rows):
        home = next(self.parameters()).device
        rows = rows.to(device)  # expect: GPU103 warning unsafe
        for layer in self.layers:
            layer.to(device)  # expect: GPU103 warning unsafe
            rows = layer(rows)
            layer.cpu()
        return rows.to(home)
