"""The start state is on the CPU while the cell and its input are on the GPU."""
import torch as th


class Accumulator(th.nn.Module):
    def __init__(self, width=16):
        super().__init__()
        self.width = width
        self.cell = th.nn.GRUCell(width, width)

    def forward(self, steps):
        memory = th.zeros(steps.size(0), self.width, dtype=steps.dtype)  # expect: GPU501 error safe
        for step in steps.unbind(1):
            memory = self.cell(step, memory.to(step.device))
        return memory
