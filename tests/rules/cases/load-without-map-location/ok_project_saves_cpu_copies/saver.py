import torch


def keep(net, path):
    torch.save({name: weight.cpu() for name, weight in net.state_dict().items()}, path)
