import torch


def masked(rows, opt):
    mask = torch.zeros(4, 4).to(opt.device)
    mask[:2] = 1
    mask.to(opt.device)
    return rows * mask
