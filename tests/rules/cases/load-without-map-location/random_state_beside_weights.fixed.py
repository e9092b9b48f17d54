import torch


def resume(net, path, device):
    net.to(device)
    checkpoint = torch.load(path, map_location="cpu")  # expect: GPU106 error unsafe
    net.load_state_dict(checkpoint["model"])
    torch.set_rng_state(checkpoint["rng"])
