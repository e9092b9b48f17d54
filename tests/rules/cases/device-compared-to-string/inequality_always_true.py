"""The inequality is true even for the CPU device, so CPU runs hit a CUDA-only call."""
import torch as th


class Stopwatch:
    def __init__(self, name):
        self.device = th.device(name)

    def settle(self):
        if self.device != "cpu":  # expect: GPU203 error unsafe
            th.cuda.synchronize(self.device)
