import torch


class Bins(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.edges = torch.linspace(0, 1, 5)


def prepare(net, use_gpu: bool):
    if use_gpu:
        net.cuda()
    return Bins().cuda()  # expect: GPU103 warning
