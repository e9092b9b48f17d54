import torch


class Picker(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(4, 4)

    def forward(self, rows):
        return self.layer(rows), torch.randperm(4)


def order_of(rows, device):
    _, order = Picker().to(device)(rows.to(device))
    return order.numpy()
