"""Inside the comprehension, `device` is something else."""


def f(net, xs, device):
    net.to(device)
    return [net(x.cuda()) for device, x in xs.items()]  # expect: GPU102 error
