import torch


def noise(size, device=None):
    return torch.randn(size, device=device)


def scaled_noise(size, device=None):
    settings = {"device": device}
    return noise(size, **settings)


def explore(action):
    return action + scaled_noise(4, device="cpu").numpy()
