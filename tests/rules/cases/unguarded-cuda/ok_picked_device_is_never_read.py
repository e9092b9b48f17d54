import torch


class Bank:
    def __init__(self):
        self.place = "cuda" if torch.cuda.is_available() else "cpu"
        self.slots = torch.ones(4).cuda()  # expect: GPU103 warning unsafe
