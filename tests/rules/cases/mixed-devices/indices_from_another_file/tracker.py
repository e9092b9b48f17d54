import torch


def track(args):
    return torch.arange(3).to(args.device)
