import torch


def score(net, rows, labels, args):
    criterion = torch.nn.CrossEntropyLoss().to(args.device)
    return criterion(net(rows.to(labels.device)), labels)  # expect: GPU102 error unsafe
