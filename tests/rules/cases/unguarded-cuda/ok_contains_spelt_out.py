"""The test is of the device, however it is spelt."""

import torch


def time_it(net, rows):
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    net(rows.to(device))
    if str(device).__contains__("cuda"):
        torch.cuda.synchronize(device)
