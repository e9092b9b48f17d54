import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Likeness(torch.nn.Module):
    def forward(self, left, right):
        left.to(device)
        return torch.mm(left, right.t())
