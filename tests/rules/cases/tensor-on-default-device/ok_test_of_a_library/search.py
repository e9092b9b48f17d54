import torch


class Search:
    def start(self, device):
        self.scores = torch.zeros(4, device=device)
