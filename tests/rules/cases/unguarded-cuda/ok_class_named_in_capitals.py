"""The class says that it is for CUDA."""

import torch


class CUDAPrefetcher:
    def __init__(self, use_gpu):
        self.stream = torch.cuda.Stream()
        self.device = torch.device("cuda" if use_gpu else "cpu")
