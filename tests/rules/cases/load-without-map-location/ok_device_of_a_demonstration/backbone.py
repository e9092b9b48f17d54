"""The demonstration has a CPU path, but never loads anything."""

import torch
from torch import nn


class Backbone(nn.Module):
    def restore(self, path):
        self.load_state_dict(torch.load(path))


if __name__ == "__main__":
    Backbone().to(torch.device("cuda" if torch.cuda.is_available() else "cpu"))
