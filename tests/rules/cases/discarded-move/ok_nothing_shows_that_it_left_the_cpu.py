import torch
from PIL import Image


def classify(net, path, prepare):
    rows = prepare(Image.open(path)).unsqueeze(0)
    net.to("cpu")
    rows.to("cpu")
    return torch.softmax(net(rows), dim=1)
