"""Before Python 3.12, the fix may not reuse the string's quotes."""


def f(net, x, cfg):
    net.to(cfg["device"])
    print(f"{net(x.to(cfg['device']))}")  # expect: GPU102 error safe
