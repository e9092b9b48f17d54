"""A reduction along a later dimension is no scalar."""


def accuracy(net, x, y, device):
    x, y = x.to(device), y.to(device)
    pred = net(x).argmax(1).cpu()
    return pred.eq(y).float().mean()  # expect: GPU502 error unsafe
