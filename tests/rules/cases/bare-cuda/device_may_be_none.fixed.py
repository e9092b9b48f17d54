"""With `device=None`, `.to(device)` would leave the batch on the CPU."""


def predict(net, x, device=None):
    net.to(device)
    return net(x.to(device))  # expect: GPU102 error unsafe
