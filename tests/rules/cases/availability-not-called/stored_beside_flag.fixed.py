"""The attribute holds the function itself, so use_gpu=True crashes where no GPU exists."""
import torch as th


class Session:
    def __init__(self, net, use_gpu=True):
        self.accelerated = use_gpu and th.cuda.is_available()  # expect: GPU202 error unsafe
        self.device = th.device("cuda" if self.accelerated else "cpu")
        self.net = net.to(self.device)

    def __call__(self, rows):
        return self.net(rows.to(self.device))
