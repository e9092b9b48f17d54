"""Only the pupil is moved, so the mentor's CPU weights meet the GPU batch."""
import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def imitate(steps):
    mentor = nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Linear(32, 2)).to(device).eval()
    pupil = nn.Linear(8, 2).to(device)  # expect: GPU103 warning unsafe
    adam = torch.optim.Adam(pupil.parameters())
    for _ in range(steps):
        rows = torch.randn(16, 8, device=device)  # expect: GPU103 warning unsafe
        with torch.no_grad():
            wanted = mentor(rows)  # expect: GPU502 error
        adam.zero_grad()
        nn.functional.mse_loss(pupil(rows), wanted).backward()
        adam.step()
    return pupil
