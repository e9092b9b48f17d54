import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Bank:
    def __init__(self):
        self.place = "cuda" if torch.cuda.is_available() else "cpu"
        self.slots = torch.ones(4).to(device)  # expect: GPU103 warning unsafe
