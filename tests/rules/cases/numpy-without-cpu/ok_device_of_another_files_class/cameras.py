import torch


class Cameras:
    def scaled(self):
        return torch.ones(2).to(self.device)
