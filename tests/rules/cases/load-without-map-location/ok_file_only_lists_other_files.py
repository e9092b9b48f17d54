import torch


def restore(net, folder, device):
    index = torch.load(folder / "checkpoint_index.pt")
    net.load_state_dict(torch.load(folder / index["net"], map_location="cpu"))
    return net.to(device)
