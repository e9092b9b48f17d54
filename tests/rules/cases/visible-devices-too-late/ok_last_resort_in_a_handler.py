import os

import torch

try:
    torch.cuda.set_device(int(os.environ["GPU"]))
except RuntimeError:
    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ["GPU"]
