"""The report has a figure for each kind of device, whichever the features are made on."""

import torch


def report(net, rows, device="cpu"):
    def clock(where):
        return net.to(where)(rows.to(where)).sum().item()

    figures = {"features": rows.to(device).mean().item(), "host": clock("cpu")}
    if torch.cuda.is_available():
        figures["accelerated"] = clock("cuda")
    return figures
