"""The device that the batch follows is the one that `.cuda()` chose."""

import torch


def evaluate(conf, build, rows):
    model = build()
    if conf["use_gpu"]:
        model.cuda()
    device = next(model.parameters()).device
    return model(rows.to(device))
