import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def extract(net, batches, count, use_cuda=True):
    table = torch.zeros(count, 4)
    if use_cuda:
        table = table.to(device)
    for rows, index in batches:
        found = net(rows.to(device))  # expect: GPU103 warning unsafe
        if use_cuda:
            table.index_copy_(0, index, found)
        else:
            table.index_copy_(0, index, found.cpu())
    return table
