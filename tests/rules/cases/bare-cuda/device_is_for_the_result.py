"""`device` only says where the result goes, so moving the work there is unsafe."""


def extract(net, x, device="cpu"):
    net = net.cuda()  # expect: GPU102 error unsafe
    return net(x.cuda()).to(device)  # expect: GPU102 error unsafe
