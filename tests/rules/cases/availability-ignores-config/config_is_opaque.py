"""A warning: the policy is handed a config, yet nothing in it can keep the model off the GPU."""
import torch


class Policy:
    def __init__(self, network, config):
        self.discount = config["discount"]
        self.device = torch.device("cuda") if torch.cuda.is_available() else torch.device("cpu")  # expect: GPU201 warning
        self.network = network.to(self.device)
