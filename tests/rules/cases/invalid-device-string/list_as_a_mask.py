"""The text of a list starts with a bracket."""

import os
import torch

gpus = [0, 1]
os.environ["CUDA_VISIBLE_DEVICES"] = str(gpus)  # expect: GPU404 error
print(torch.cuda.device_count())
