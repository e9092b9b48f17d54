"""A mask that some importer sets for its own workers says nothing of this configuration."""

import torch


class Policy:
    def __init__(self, model, config):
        device = "cuda" if torch.cuda.is_available() else "cpu"  # expect: GPU201 warning
        self.model = model.to(device)
