"""`device` is no longer bound."""


def f(net, xs, device):
    net.to(device)
    del device
    return net(xs.cuda())  # expect: GPU102 error
