"""The user's own folder comes first, and may have been written from any GPU."""

import os

import torch
from huggingface_hub import hf_hub_download


def restore(net, name, device):
    path = os.path.join(name, "net.pt") if os.path.isdir(name) else hf_hub_download(name, "net.pt")
    net.to(device).load_state_dict(torch.load(path))  # expect: GPU106 error unsafe
