import torch


def make_optimizer(net):
    return torch.optim.RMSprop(net.parameters())


def restore(path, net, solver):
    saved = torch.load(path, map_location="cpu")
    net.load_state_dict(saved["net"])
    solver.load_state_dict(saved["solver"])
    return net, solver
