"""The map has one device, or excludes the move, or only the dtype and the inputs change."""
import torch
from transformers import AutoModel


def one_device(folder, device):
    first = AutoModel.from_pretrained(folder, device_map="cpu").to(device)
    return first, AutoModel.from_pretrained(folder, device_map={"": device}).to(device)


def either(folder, count, device):
    net = AutoModel.from_pretrained(folder, device_map="auto" if count > 1 else None)
    if count == 1:
        net.to(device)


def in_branches(folder, is_large, device):
    if is_large:
        net = AutoModel.from_pretrained(folder, device_map="auto")
    else:
        net = AutoModel.from_pretrained(folder)
    return net if is_large else net.to(device)


def asks(folder, device_map, device):
    net = AutoModel.from_pretrained(folder, device_map=device_map)
    if getattr(net, "hf_device_map", None) is None:
        net.to(device)


def casts(folder, rows):
    net = AutoModel.from_pretrained(folder, device_map="auto").to(torch.float16)
    return net(rows.to(net.device)).to("cpu")
