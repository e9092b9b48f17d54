"""The labels are on the GPU when they pick rows of the CPU table."""

import torch


class Attack:
    def __init__(self, device):
        self.device = device

    def run(self, scores, labels: torch.Tensor):
        return self.margin(scores, labels.to(self.device))

    def margin(self, scores, labels):
        return torch.eye(10)[labels].to(self.device) * scores  # expect: GPU501 error unsafe
