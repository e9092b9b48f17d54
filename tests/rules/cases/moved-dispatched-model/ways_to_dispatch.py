"""The map is written out, kept in a dict, or given to Accelerate."""
import torch
from accelerate import dispatch_model, infer_auto_device_map, load_checkpoint_and_dispatch
from peft import PeftModel
from transformers import AutoModel


def direct(folder):
    return AutoModel.from_pretrained(folder, device_map="auto").eval().cuda()  # expect: GPU509 error


def in_keywords(folder, is_large, device):
    extras = dict(torch_dtype=torch.float16)
    if is_large:
        extras["device_map"] = {"encoder": 0, "head": "cpu"}
    net = AutoModel.from_pretrained(folder, **extras)
    net.to(device)  # expect: GPU509 error


def wrapped(folder, adapter, device):
    base = AutoModel.from_pretrained(folder, device_map="balanced")
    return PeftModel.from_pretrained(base, adapter).to(device)  # expect: GPU509 error


def by_accelerate(net, device):
    dispatch_model(net, infer_auto_device_map(net))
    net.to(device)  # expect: GPU509 error


def load(net, path):
    return load_checkpoint_and_dispatch(net, path, device_map="auto")


def through_a_helper(net, path, device):
    return load(net, path).to(device)  # expect: GPU509 error


class Writer:
    def __init__(self, folder, device_map=None):
        self.net = AutoModel.from_pretrained(folder, device_map=device_map)

    def write(self, rows, device):
        return self.net.to(device)(rows.to(device))  # expect: GPU509 warning
