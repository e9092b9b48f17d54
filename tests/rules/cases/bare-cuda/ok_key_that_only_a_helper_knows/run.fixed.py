import torch
from scoring import score

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def main(rows, extras):
    net = torch.nn.Linear(4, 4)
    net.to(device)  # expect: GPU103 warning unsafe
    return score(net, rows, extras)
