"""Each way to name CUDA's mixed precision, in functions that take any device."""
import torch
from torch.cuda.amp import GradScaler, autocast


def train(net, rows, mixed, device):
    scaler = torch.amp.GradScaler(torch.device(device).type, enabled=mixed)  # expect: GPU107 warning unsafe
    other = torch.amp.GradScaler(torch.device(device).type)  # expect: GPU107 warning unsafe
    third = torch.amp.GradScaler(torch.device(device).type, init_scale=8.0)  # expect: GPU107 warning unsafe
    with torch.autocast(torch.device(device).type, enabled=mixed, dtype=torch.bfloat16):  # expect: GPU107 warning unsafe
        net(rows.to(device))
    with torch.amp.autocast(device_type=torch.device(device).type):  # expect: GPU107 warning unsafe
        net(rows.to(device))
    return scaler, other, third
