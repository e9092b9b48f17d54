import torch


class Ranker:
    def encode(self, tokens):
        return self.model(tokens.to(self.model.device))

    def gather(self, scores):
        return torch.stack([each.to("cuda:0") for each in scores])  # expect: GPU101 warning
