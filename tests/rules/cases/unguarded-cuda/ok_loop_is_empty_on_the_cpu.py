import torch


def states(net, device=torch.device("cpu")):
    net.to(device)
    indices = []
    if device.type == "cuda":
        indices = [device.index if device.index is not None else torch.cuda.current_device()]
    found = {}
    for index in indices:
        found[index] = torch.cuda.get_rng_state(index)
    return found
