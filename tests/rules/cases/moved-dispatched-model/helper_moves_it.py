"""A class that places any model is given one that a map has placed."""
from transformers import AutoModel


class Judge:
    def __init__(self, net, device):
        self.net = net.to(device)


def main(folder, device):
    Judge(AutoModel.from_pretrained(folder), device)
    Judge(AutoModel.from_pretrained(folder, device_map="auto"), device)  # expect: GPU509 error
