import os

import torch

if "AMD" in torch.cuda.get_device_name():
    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ["ROCR_VISIBLE_DEVICES"]
print(torch.ones(2).sum())
