"""Every round takes the same branch, so the list is of one kind."""

import torch


def predict(net, loader, task, device):
    found = []
    for rows in loader:
        if task == "classes":
            found.append(torch.argmax(rows.to(device), 1))
        else:
            found.append(torch.LongTensor([0]))
    return torch.cat(found)
