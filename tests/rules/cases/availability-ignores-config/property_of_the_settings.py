from dataclasses import dataclass

import torch


@dataclass
class Settings:
    no_cuda: bool = False

    @property
    def target(self):
        return "cuda" if torch.cuda.is_available() else "cpu"  # expect: GPU201 error


def place(net, job: Settings):
    return net.to(job.target)
