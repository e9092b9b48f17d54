"""The teacher's output is moved across, so two devices may be meant."""

import torch.nn.functional as F
from torch import nn


def distill(x, device):
    student = nn.Linear(2, 2).to(device)
    teacher = nn.Linear(2, 2).cuda()  # expect: GPU102 error unsafe
    t = teacher(x.cuda()).to(device)  # expect: GPU102 error unsafe
    return F.mse_loss(student(x.to(device)), t)
