"""`device` only says where the result goes, so moving the work there is unsafe."""


def extract(net, x, device="cpu"):
    net = net.to(device)  # expect: GPU102 error unsafe
    return net(x.to(device)).to(device)  # expect: GPU102 error unsafe
