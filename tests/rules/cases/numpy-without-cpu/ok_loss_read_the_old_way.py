import numpy as np
import torch.nn.functional as F


def mean_loss(net, loader, device):
    net.to(device)
    losses = []
    for rows, wanted in loader:
        loss = F.mse_loss(net(rows.to(device)), wanted.to(device))
        losses.append(loss.data[0])
    return np.mean(losses)
