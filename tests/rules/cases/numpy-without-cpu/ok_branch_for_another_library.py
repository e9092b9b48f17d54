import torch


def predict(net, rows, device, framework):
    net.to(device)
    if framework == "tf":
        scores = net(rows)
    else:
        scores = net(rows.to(device)).cpu()
    return scores.numpy()
