"""The fix keeps each comment."""


def f(net, x, device):
    net.to(device)
    y = x.float().to(  # cast  # why  # expect: GPU102 error safe
        device, non_blocking=True,  # fast
    )
    return net(y)
