"""The ladder ends on the CPU, and the query is made anyway."""

import torch

if torch.cuda.is_available():
    home = "cuda"
elif torch.backends.mps.is_available():
    home = "mps"
else:
    home = "cpu"

is_old = "1080" in torch.cuda.get_device_name()  # expect: GPU104 error
print(home, is_old)
