"""What takes and returns tensors is not one."""

import torch

from collections.abc import Callable


class Tiles:
    def __init__(self, processor: Callable[[torch.Tensor], torch.Tensor], device):
        self.processor = processor
        self.processor.to(device)
