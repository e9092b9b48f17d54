"""`cls(...)` is the constructor, and gets no device."""

import torch


class Detector:
    def __init__(self, net, device="cpu"):
        self.net = net.to(device)

    @classmethod
    def from_file(cls, path, device="cpu"):
        net = torch.load(path, map_location=device)
        return cls(net)  # expect: GPU105 error unsafe
