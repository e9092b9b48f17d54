from torch import nn

def build(cfg):
    return nn.Linear(2, 2).to(cfg["gpu"])
