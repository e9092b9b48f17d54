"""The fix keeps each comment."""


def f(net, x, device):
    net.to(device)
    y = x.float().cuda(  # cast  # why  # expect: GPU102 error safe
        non_blocking=True,  # fast
    )
    return net(y)
