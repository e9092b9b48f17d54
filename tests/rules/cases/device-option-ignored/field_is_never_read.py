"""A parser fills in a field that nothing reads."""
from dataclasses import dataclass

import torch
import tyro


@dataclass
class Args:
    width: int = 4
    cuda: bool = True  # expect: GPU205 error


if __name__ == "__main__":
    args = tyro.cli(Args)
    print(torch.ones(args.width))
