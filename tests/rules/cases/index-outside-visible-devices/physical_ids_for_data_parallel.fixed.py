"""Both ids are those from before the mask."""

import os

from torch import nn

os.environ["CUDA_VISIBLE_DEVICES"] = "2,3"
m = nn.DataParallel(nn.Linear(2, 2).cuda(), device_ids=[0, 1])  # expect: GPU402 error unsafe, GPU402 error unsafe
