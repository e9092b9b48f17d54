import torch


class Coach:
    def __init__(self, args):
        self.args = args
        self.net = torch.nn.Linear(args.width, 2)

    def fit(self):
        return self.net(torch.ones(self.args.width))
