"""A test of one entry of the option is a test of the option."""

import torch


class Detector:
    def __init__(self, opt):
        if opt.gpus[0] >= 0:
            opt.device = torch.device("cuda")
        else:
            opt.device = torch.device("cpu")
        self.opt = opt

    def run(self, images):
        return images.to(self.opt.device)
