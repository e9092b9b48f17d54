import torch


def resume(net, folder, device):
    net.to(device)
    return torch.load(folder / "checkpoint_epoch.pt") + 1
