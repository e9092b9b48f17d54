"""The file need not import torch."""


def place(net, gpu):
    return net.to(f"cuda: {gpu}")  # expect: GPU404 error
