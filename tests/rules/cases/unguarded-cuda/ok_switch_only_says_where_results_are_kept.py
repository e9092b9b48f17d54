import torch


def extract(net, batches, count, use_cuda=True):
    table = torch.zeros(count, 4)
    if use_cuda:
        table = table.cuda()
    for rows, index in batches:
        found = net(rows.cuda())  # expect: GPU103 warning
        if use_cuda:
            table.index_copy_(0, index, found)
        else:
            table.index_copy_(0, index, found.cpu())
    return table
