import torch


def start_from_pretrained(net, path, device):
    net.backbone.load_state_dict(torch.load(path), strict=False)
    return net.to(device)
