import torch


class Coach:
    def __init__(self, args):
        self.args = args

    def fit(self):
        return torch.ones(4, device=self.args.device)
