"""Model and optimizer copy what is loaded, so the CPU is a safe place for it."""

import torch


def resume(model, opt, path, device):
    model.to(device)
    ckpt = torch.load(path, map_location="cpu")  # expect: GPU106 error unsafe
    model.load_state_dict(ckpt["model"])
    opt.load_state_dict(ckpt["opt"])
    return ckpt["epoch"]
