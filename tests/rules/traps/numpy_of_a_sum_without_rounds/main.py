import numpy as np
import torch


def mean_loss(batches, device):
    total = 0.0
    for rows in batches:
        total += rows.to(device).sigmoid().sum()
    return np.array(total / 2)


print(mean_loss([], "cpu"))
