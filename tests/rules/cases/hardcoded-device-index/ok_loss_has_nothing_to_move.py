import torch


def fit(net, rows, labels, device):
    criterion = torch.nn.CrossEntropyLoss().to(0)
    return criterion(net.to(device)(rows.to(device)), labels.to(device))
