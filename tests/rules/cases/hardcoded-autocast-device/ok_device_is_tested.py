"""A test of the device guards each region, or decides whether it is on."""
import contextlib

import torch


def train(net, rows, mixed, device: torch.device):
    on_gpu = device.type == "cuda"
    scaler = torch.cuda.amp.GradScaler(enabled=mixed and on_gpu)
    with torch.autocast("cuda") if on_gpu else contextlib.nullcontext():
        net(rows.to(device))
    with torch.autocast("cuda", enabled=rows.is_cuda):
        net(rows.to(device))
    with torch.autocast("cuda", enabled=torch.cuda.is_available()):
        net(rows.to(device))
    return scaler
