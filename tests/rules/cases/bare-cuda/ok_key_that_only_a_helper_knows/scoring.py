def score(net, rows, extras):
    return net(rows.to(extras.get("device", "cuda")))
