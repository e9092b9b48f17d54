import torch


def resume(net, folder, device):
    spare_state = torch.load(folder / "spare.pt")
    return net.to(device)
