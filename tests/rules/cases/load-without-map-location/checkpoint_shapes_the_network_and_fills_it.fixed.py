import torch


def restore(data_path, device):
    data = torch.load(data_path, map_location=device)  # expect: GPU106 error unsafe
    net = torch.nn.Linear(*data["sizes"])
    net.load_state_dict(data["values"])
    return net.to(device)
