import torch

PLACE = "cpu"


class Head(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(4, 2)

    def distances(self, rows):
        return rows.to(PLACE) ** 2

    def forward(self, rows):
        return self.layer(self.distances(rows))


def act(rows: torch.Tensor, device):
    action = Head()(rows.to(device))
    return action[0].detach().numpy()
