import torch


class Agent:
    def __init__(self, args):
        if args.slot == 1:
            self.device = "cuda:1"  # expect: GPU101 warning
        else:
            self.device = "cuda"  # expect: GPU103 warning
        self.net = torch.nn.Linear(4, 4).to(self.device)

    def act(self, rows):
        return self.net(torch.as_tensor(rows).to(self.device))
