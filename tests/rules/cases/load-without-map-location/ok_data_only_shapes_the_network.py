import torch


def fit(data_path, train, device):
    data = torch.load(data_path)
    net = torch.nn.Linear(data["rows"].shape[1], 2).to(device)
    best = train(net)
    net.load_state_dict(best)
    return net
