import torch

device = torch.device("cuda:1")  # expect: GPU101 warning


def describe(rows):
    device = rows.device
    return str(device)


def predict(net, rows):
    return net(rows.cuda())  # expect: GPU103 warning
