import torch


class Noise(torch.nn.Module):
    def __init__(self, config):
        super().__init__()
        self.device = config["device"]

    def forward(self, rows):
        return rows + torch.randn(rows.shape, device=self.device)


if __name__ == "__main__":
    net = Noise({"device": "cpu"})
    print(net(torch.ones(5, 3)))
