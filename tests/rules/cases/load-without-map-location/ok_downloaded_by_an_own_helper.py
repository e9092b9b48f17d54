"""Nothing shows on which device the publisher saved the file."""

import os

import torch


def file_from_url(url):
    target = os.path.basename(url)
    torch.hub.download_url_to_file(url, target)
    return target


def build(url, device):
    return torch.jit.load(file_from_url(url)).to(device)
