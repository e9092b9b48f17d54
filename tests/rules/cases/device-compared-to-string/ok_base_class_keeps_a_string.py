import torch


class Estimator:
    def __init__(self, device="auto"):
        self.device = device


class Spread(Estimator):
    def join(self, index):
        if self.device == "cpu":
            raise ValueError("several ranks need GPUs")
        self.device = torch.device("cuda", index)
