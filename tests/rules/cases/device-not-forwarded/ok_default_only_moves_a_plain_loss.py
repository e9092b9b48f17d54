import torch


class Losses:
    def __init__(self, device="cuda"):
        self.distance = torch.nn.L1Loss().to(device)


def main(net, device):
    return net.to(device), Losses()
