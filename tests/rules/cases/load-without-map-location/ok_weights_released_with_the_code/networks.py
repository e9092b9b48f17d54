from torch import nn


class Denoiser(nn.Linear):
    def __init__(self):
        super().__init__(4, 4)
