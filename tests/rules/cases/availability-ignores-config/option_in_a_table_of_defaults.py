"""The option is only a key of the defaults that the configuration is merged from."""

import torch

DEFAULTS = {"num_gpus": 0, "gamma": 0.99}


class Policy:
    def __init__(self, net, overrides):
        self.config = {**DEFAULTS, **overrides}
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")  # expect: GPU201 error
        self.net = net.to(self.device)
