"""Once mended, the assertion fails on the CPU."""

import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
x = torch.ones(2, device=device)
assert x.device != "cpu"  # expect: GPU203 error unsafe
