"""Published backbones are saved from the CPU."""

import torch


def build(net, backbone, pretrain_path, device):
    net.load_state_dict(torch.load("weights/resnet34-pre.pth"))
    backbone.load_state_dict(torch.load(pretrain_path), strict=False)
    return net.to(device), backbone.to(device)
