"""With `device=None`, `.to(device)` would leave the batch on the CPU."""


def predict(net, x, device=None):
    net.to(device)
    return net(x.to("cuda" if device is None else device))  # expect: GPU102 error unsafe
