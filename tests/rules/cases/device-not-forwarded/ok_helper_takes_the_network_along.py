def score(net, rows, device="cpu"):
    net.to(device)
    return net(rows.to(device)).mean()


def rank(net, rows, device):
    net.to(device)
    return score(net, rows)
