"""Only the pupil is moved, so the mentor's CPU weights meet the GPU batch."""
import torch
from torch import nn


def imitate(steps):
    mentor = nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Linear(32, 2)).eval()
    pupil = nn.Linear(8, 2).to("cuda")  # expect: GPU103 warning unsafe
    adam = torch.optim.Adam(pupil.parameters())
    for _ in range(steps):
        rows = torch.randn(16, 8, device="cuda")  # expect: GPU103 warning unsafe
        with torch.no_grad():
            wanted = mentor(rows)  # expect: GPU502 error
        adam.zero_grad()
        nn.functional.mse_loss(pupil(rows), wanted).backward()
        adam.step()
    return pupil
