import torch


def prepare(net):
    target = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    net.to(target)
    if target:  # expect: GPU204 error unsafe
        net.half()
    return net
