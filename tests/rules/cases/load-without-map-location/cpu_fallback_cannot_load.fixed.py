"""A checkpoint written on a GPU cannot be read on the CPU-only machines this code allows for."""
import torch as th


def load_detector(path):
    where = th.device("cuda" if th.cuda.is_available() else "cpu")
    net = th.nn.Sequential(th.nn.Conv2d(3, 16, 3), th.nn.ReLU(), th.nn.Conv2d(16, 5, 1))
    weights = th.load(path, weights_only=True, map_location="cpu")  # expect: GPU106 error safe
    net.load_state_dict(weights)
    return net.to(where).eval()
