import os

import torch


class Runner:
    def __init__(self, settings):
        chosen = torch.device(settings.device)
        self.use_cuda, self.cuda_device = chosen.type == "cuda", chosen.index
        if self.use_cuda:
            os.environ["CUDA_VISIBLE_DEVICES"] = str(self.cuda_device)
            self.cuda_device = 0

    def place(self, net):
        if self.use_cuda:
            net.cuda(self.cuda_device)
