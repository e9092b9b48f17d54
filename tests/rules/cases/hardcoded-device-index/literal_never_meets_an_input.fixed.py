import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Ranker:
    def encode(self, tokens):
        return self.model(tokens.to(self.model.device))

    def gather(self, scores):
        return torch.stack([each.to(device) for each in scores])  # expect: GPU101 warning unsafe
