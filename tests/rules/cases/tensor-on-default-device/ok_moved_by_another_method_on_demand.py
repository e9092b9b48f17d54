"""Only `decode` moves the boxes, and only for an input on a GPU."""

import torch


class Boxes:
    def __init__(self):
        self.anchors = torch.ones(4)

    def decode(self, found):
        if found.is_cuda:
            self.anchors = self.anchors.to(self.device)

    def encode(self):
        return self.anchors + torch.arange(4)
