"""The attribute receives the GPU copy, not the Parameter, so state_dict() omits the prompt."""
import torch
from torch.nn import Module, Parameter


class SoftPrompt(Module):
    def __init__(self, length, width):
        super().__init__()
        prompt = Parameter(torch.randn(1, length, width))
        self.prompt = prompt.cuda()  # expect: GPU507 error

    def forward(self, tokens):
        return torch.cat([self.prompt.expand(len(tokens), -1, -1), tokens], dim=1)
