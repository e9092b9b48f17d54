"""A device map with one entry places the whole model."""

import torch.nn as nn

from transformers import AutoModel


def load(name, device):
    head = nn.Linear(768, 2).to(device)
    return AutoModel.from_pretrained(name, device_map={"": device}), head  # expect: GPU101 error unsafe
