"""A schedule of learning rates holds only numbers."""

import torch


def resume(net, lr_schedule, path, device):
    net.to(device)
    lr_schedule.load_state_dict(torch.load(path))
