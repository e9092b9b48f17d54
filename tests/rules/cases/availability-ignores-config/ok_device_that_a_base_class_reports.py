import torch
from transformers import PreTrainedModel


class Adapted(PreTrainedModel):
    def add(self, weights):
        staging = "cuda" if torch.cuda.is_available() else "cpu"
        return weights.to(staging).sum().item(), self.device
