import torch


class Matte(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(4, 4)

    def forward(self, rows):
        return self.layer(rows).to(device="cpu").detach()


def cut_out(array, net: Matte, device):
    return net(torch.as_tensor(array, device=device)).numpy()
