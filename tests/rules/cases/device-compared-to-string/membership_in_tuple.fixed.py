"""The device is never found among strings, so the fused optimizer is never chosen."""
import torch


def make_optimizer(net, cfg):
    home = next(net.parameters()).device
    extras = {}
    if home.type in ("cuda", "xpu"):  # expect: GPU203 error unsafe
        extras["fused"] = True
    return torch.optim.AdamW(net.parameters(), lr=cfg.optim.rate, **extras)
