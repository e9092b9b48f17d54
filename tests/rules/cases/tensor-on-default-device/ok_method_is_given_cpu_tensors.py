"""The caller cannot be tied to the class, but it shows that the input is on the CPU."""

import torch


class Tree:
    def __init__(self):
        self.sums = torch.zeros(8)

    def update(self, leaves: torch.Tensor):
        self.sums[leaves] = 1.0


def refresh(trees, leaves):
    for tree in trees:
        tree.update(leaves.cpu())
