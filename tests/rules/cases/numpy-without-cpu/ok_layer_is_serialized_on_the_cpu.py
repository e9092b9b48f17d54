import torch


class Head(torch.nn.Module):
    def __init__(self, device=None):
        super().__init__()
        self.linear = torch.nn.Linear(4, 4, device=device)

    def serialize(self, writer):
        writer.add(self.linear.weight.data.numpy())
